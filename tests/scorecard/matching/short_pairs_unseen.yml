# Written once the matcher was finished, to measure it. Never tune or fit on these. Model-written and model-labelled.
- label: The database connection leaks on error
  same:
    - If execute throws, the connection is never closed
    - conn is not returned to the pool when the query fails
  other:
    - The database connection string is hardcoded
    - No leak here, the connection is released in the finally block.
- label: XSS in the comment preview
  same:
    - The comment body is rendered unescaped in the preview
    - innerHTML with user text allows cross-site scripting
  other:
    - The comment preview flickers while typing
    - The preview is properly escaped, so no XSS.
- label: Refund can exceed the original payment
  same:
    - Nothing stops a refund that is larger than the payment
    - You can refund more than was charged
  other:
    - The refund email shows the wrong payment date
    - Add a docstring to refund()
- label: IndexError when there are no results
  same:
    - results[0] crashes if the list is empty
    - Raises IndexError on an empty result set
  other:
    - The results are not sorted
    - Think about edge cases
- label: Pagination drops the final page
  same:
    - Floor division means the last partial page is skipped
    - The last page is never fetched by the pagination loop
  other:
    - The page size should be configurable
    - Pagination looks correct to me.
- label: Lock is not released if the write fails
  same:
    - An exception during the write leaves the lock held
    - Release the lock in a finally block
  other:
    - The write is not flushed to disk
    - The lock is released correctly even if the write fails
- label: Emails are compared case-sensitively
  same:
    - Lowercase the email before comparing, or Bob@x.com won't match
    - Email comparison should be case insensitive
  other:
    - Emails are sent twice
    - The email template has a typo
- label: Path traversal through the upload filename
  same:
    - A filename with ../ can write outside the upload directory
    - Directory traversal, since filename comes from the client
  other:
    - Uploads have no size limit
    - Two uploads with the same filename overwrite each other
- label: Migration locks the orders table
  same:
    - Creating this index blocks writes to orders for the whole migration
    - This migration takes an exclusive lock on a big table
  other:
    - The migration has no rollback
    - The orders table needs a comment
- label: A quantity of 0 is treated as missing
  diff: "-    if quantity is None:\n+    if not quantity:  # missing quantity\n         quantity = 1"
  same:
    - "`not quantity` is also true for 0, so zero gets replaced by the default"
    - Zero is falsy, so a zero quantity counts as absent
  other:
    - "+    if not quantity:  # missing quantity"
    - quantity should be an int, not a string
- label: The webhook signature is never verified
  same:
    - Anyone can call this webhook because the signature isn't checked
    - Missing signature validation
  other:
    - The webhook handler is slow
    - Great job verifying the webhook signature!
- label: Unused import os
  same:
    - os is imported but never used
    - Remove the unused import
  other:
    - Missing import of sys
    - The variable tmp is unused
- label: TLS verification is turned off
  same:
    - verify=False disables certificate checks
    - Don't disable TLS certificate verification
  other:
    - Make sure to validate all inputs
    - The TLS port is hardcoded
- label: Timeout is in seconds but the API expects milliseconds
  same:
    - Unit mismatch, seconds are passed where milliseconds are expected
    - The timeout is 1000 times too short
  other:
    - The timeout is not covered by a test
    - The API is deprecated
- label: La contraseña se guarda sin cifrar
  same:
    - Estamos guardando la contraseña en texto plano, sin cifrar
  other:
    - La contraseña debería tener una longitud mínima
- label: 循环中存在内存泄漏
  same:
    - 这个循环会导致内存泄漏
  other:
    - 循环变量的命名不清楚
- label: 입력값 검증이 누락되었습니다
  same:
    - 사용자 입력값에 대한 검증이 누락되어 있습니다
  other:
    - 함수 이름을 바꾸는 것이 좋겠습니다
- label: Le cache n'est jamais invalidé
  same:
    - The cache is never invalidated
  other:
    - Le cache n'est pas documenté
