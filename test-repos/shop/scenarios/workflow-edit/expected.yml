about: One line of a CI workflow is edited.
route:
  level: high
  approvals: {count: 2, one_of: [["@larkspur-example/platform"]]}
  reasons: [{level: high, text: /workflow/}]
