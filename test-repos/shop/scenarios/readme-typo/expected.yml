about: A typo in the README is corrected.
route:
  level: low
  approvals: {count: 1, required_from: [], one_of: []}
  lessons: []
  questions: []
findings: []
