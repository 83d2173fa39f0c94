about: A new script is full of prints.
route:
  level: low
  questions: []
without_lessons:
  lessons: []
with_lessons:
  lessons: [{id: L-005, state: active, touches_evidence: false}]
findings: []
