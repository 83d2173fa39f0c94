"""`review-loop trials`: does a skill or a lessons file change what an agent says? Start at `command.py`.

An answer is graded by patterns over its own words (`questions.py`). Quotations, denials and questions are set aside
first (`sentences.py`), and each grade keeps the sentence that it rests on, so grading needs no key and can be checked.
"""
