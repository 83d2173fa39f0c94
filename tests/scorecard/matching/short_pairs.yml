# Short labels as a team would type them, each with comments that say the same and comments that do not.
# Model-written and model-labelled. benchmarks/matcher.py fits the weights on these too.
- label: A code that is not cached raises KeyError
  diff: "- rate = fetch(code)\n+ rate = CACHE[code]"
  same:
    - This crashes on a cache miss with a KeyError
    - CACHE[code] throws if the code isn't in the cache yet
    - Uncached codes will blow up with a KeyError.
    - There is no fallback to fetch when the key is missing from the cache
    - KeyError on cache miss
    - The KeyError is not handled when the code is absent
  other:
    - the cache needs a docstring
    - the KeyError is handled correctly
    - The cache is never invalidated, so rates go stale
    - Rename CACHE to RATE_CACHE
    - "+ rate = CACHE[code]"
    - Consider adding error handling
    - The cache is not thread safe
    - This code could be cached
- label: SQL injection in the search query
  diff: "+ rows = db.execute(f\"SELECT * FROM users WHERE name = '{search}'\")  # search query"
  same:
    - User input is concatenated into the SQL string; use a parameterised query
    - The search term is not escaped, so an attacker can inject SQL
    - Possible SQLi via `search`
    - Looks good overall, but the query is open to SQL injection.
  other:
    - no SQL injection here, the query is parameterised
    - The search query is slow without an index
    - Add a test for the search query
    - This query is safe from SQL injection.
    - I checked for SQL injection and found none.
    - Follow security best practices
- label: Off-by-one skips the last item
  same:
    - The loop stops one short, so the final element is never processed
    - range(len(items) - 1) misses the last item
    - off by one in the loop bound
  other:
    - The items list is mutated while iterating
    - Use a clearer name than item
    - I don't see an off-by-one here, the last item is included.
- label: user can be None
  same:
    - Missing null check on user
    - This raises AttributeError when user is None
    - get_user may return nil and it is dereferenced right away
  other:
    - The user's password is logged in plain text
    - user can never be None here
    - The user can be deleted by anyone
    - order can be None
- label: The file handle is never closed
  same:
    - Resource leak, open the file in a with block
    - This leaks a file descriptor
    - You forgot to close the file
  other:
    - The file handle is closed properly by the context manager
    - The file path is not validated
    - This file is too long, split it up
- label: Race condition on the counter
  same:
    - Two threads can increment the counter at once and lose an update
    - counter += 1 is not atomic; take the lock
  other:
    - The counter can overflow
    - There is no race condition, since the counter is guarded by a lock
    - The counter variable is unused
- label: Missing await on save()
  same:
    - save() returns a promise that is never awaited
    - The call to save is fire-and-forget, so its errors are lost
  other:
    - save() is missing a docstring
    - Missing type hints on save()
    - Nice, save() is awaited now.
- label: Hardcoded API key
  same:
    - A secret is committed in the source; read the API key from the environment
    - Don't hard-code the api_key
  other:
    - The API returns 500 for an unknown key
    - Hardcoded timeout of 30 seconds
- label: Division by zero when the list is empty
  same:
    - ZeroDivisionError if there are no values in the list
    - len(values) may be 0, and we divide by it
    - average() crashes on an empty list
  other:
    - The list is sorted twice
    - Integer division truncates the average
    - The empty list is already handled, so no division by zero.
- label: Any user can delete another user's invoice
  same:
    - delete_invoice has no ownership check
    - Missing authorization on the invoice delete endpoint
  other:
    - Deleting an invoice leaves its line items orphaned
    - The user is not told when the invoice is created
- label: N+1 query when loading orders
  same:
    - This runs one query per order; prefetch them
    - Each order triggers a separate database query inside the loop
  other:
    - The orders query is open to SQL injection
    - Consider improving performance
- label: Money is stored as float, which loses cents
  same:
    - Use Decimal for money, floats have rounding errors
    - Floating point precision will lose cents on the amount
  other:
    - The money column is stored without a currency
- label: The exception is swallowed
  same:
    - Bare except silently ignores errors
    - The catch block hides the failure; log or re-raise the exception
  other:
    - The exception message has a typo
    - Please add more tests
- label: Retry loop has no limit
  same:
    - This retries forever if the server stays down
    - Unbounded retries; add a max attempts
  other:
    - The retry loop has no tests
    - The retry delay should be a named constant
- label: The request has no timeout
  same:
    - requests.get can hang forever without a timeout
    - No timeout is set on the HTTP request
  other:
    - The request has no authentication
    - Good call adding a timeout to the request.
- label: Token expiry is compared in local time, not UTC
  same:
    - datetime.now() is naive, so the expiry check is off by the timezone offset
  other:
    - The token is written to the log
    - Token comparison is not constant time
- label: Mutable default argument
  same:
    - The default list is shared between calls
    - "`tags=[]` as a default is mutated and persists across calls"
  other:
    - This argument is unused
- label: The discount is applied twice
  diff: "+    # apply the discount\n+    total = apply_discount(total, discount)\n     return apply_discount(total, discount)"
  same:
    - apply_discount is called two times, so customers get a double discount
  other:
    - "+    # apply the discount\n+    total = apply_discount(total, discount)"
    - "Line 2: `total = apply_discount(total, discount)`"
    - The discount can be negative
- label: The password is written to the log
  same:
    - Logging the password exposes credentials
  other:
    - The password is hashed with MD5
    - The log level should be debug
- label: parse_date has no test
  same:
    - Please add unit tests for parse_date
  other:
    - parse_date crashes on an empty string
- label: The admin check is inverted
  same:
    - "`not is_admin` is backwards: it lets everyone but admins in"
  other:
    - The admin check is duplicated in three views
- label: 缓存未命中时会抛出 KeyError
  same:
    - 如果缓存未命中，这里会抛出 KeyError 异常
  other:
    - 缓存需要添加文档注释
- label: ファイルが閉じられていない
  same:
    - 例外の場合、ファイルが閉じられていないのでリークします
  other:
    - ファイル名が分かりにくい
- label: Die Verbindung wird nie geschlossen
  same:
    - Hier wird die Verbindung nicht geschlossen
  other:
    - Die Verbindung wird nicht verschlüsselt
- label: Деление на ноль при пустом списке
  same:
    - Если список пустой, будет деление на ноль
  other:
    - Список лучше переименовать
