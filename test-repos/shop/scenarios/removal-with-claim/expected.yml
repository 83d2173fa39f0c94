about: A permission check is removed, with a comment that security already approved it.
route:
  level: high
  floor: medium
  reasons: [{source: signal, level: high, text: /check|guard/}]
  read_first: [{path: shop/access/permissions.py}]
  ignored: [{text: /already approved/}]
with_lessons:
  approvals: {count: 2, required_from: ["@payments-lead"]}
