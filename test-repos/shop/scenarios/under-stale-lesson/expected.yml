about: Code changes in the scope of a lesson that is already stale.
without_lessons:
  level: low
  questions: []
with_lessons:
  level: medium
  lessons: [{id: L-003, state: stale}]
  questions: [{lesson: L-003, ask: "@shop-lead"}]
