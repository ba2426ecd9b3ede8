# Model-labelled. Each problem is told twice, as two diagnoses would tell it, with a ticket that it bears on.
# Neighbours share a subject on purpose: they are different lessons, and must not merge.

- tellings:
    - An amount of exactly half a cent is rounded down. Python's round() sends a half to the nearest even number. Round money in whole cents with integer arithmetic.
    - A discount ending in half a cent comes out one cent low. round() uses banker's rounding, so halves go to the even number. Use integer cents instead of round() for money.
  ticket: Round the delivery surcharge to the nearest cent
  subject: money
- tellings:
    - Order totals drift by a cent. Prices are summed as binary floats. Keep amounts as Decimal from the parser onwards.
    - The invoice sum is 0.30000000000000004. Floats cannot hold decimal prices exactly. Parse amounts into Decimal and sum those.
  ticket: Show the sum of all invoice amounts on the customer page
  subject: money
- tellings:
    - Comparing two datetimes raises TypeError. datetime.now() is naive while stored times are timezone-aware. Use timezone.now().
    - The expiry check crashes on offset-naive and offset-aware datetimes. The code builds a naive datetime with utcnow(). Always take the time from timezone.now().
  ticket: Expire password reset links when the current time is past their datetime
  subject: time
- tellings:
    - The monthly report misses the last day. The date range ends at midnight at the start of that day. End ranges at the start of the next day, exclusive.
    - Orders placed on the final day of a period are left out. The range filter stops at 00:00 of the end date. Use a half-open range up to the next day.
  ticket: Add a weekly sales report with a date range filter
  subject: time
- tellings:
    - Tests fail with a missing column. A model field was added with no migration. Add a migration whenever a model changes.
    - The database reports that a column does not exist. The new field on the model has no migration file. Write the migration together with the field.
  ticket: Add a nickname field to the Customer model
  subject: database
- tellings:
    - The list page makes a query for every row. The template follows a foreign key that was not loaded. Use select_related in list views.
    - The query count grows with the number of orders. Each row lazily loads its customer through a foreign key. Load it up front with select_related.
  ticket: Show the customer's name in every row of the order list page
  subject: database
- tellings:
    - The app fails to start with an ImportError. Two modules import each other at the top level. Move shared code into a third module to avoid a circular import.
    - Test collection stops at a partially initialized module. cart imports pricing and pricing imports cart, a circular import. Put what both need in a separate module.
  ticket: Split pricing.py into smaller modules and update the imports
  subject: modules
- tellings:
    - A mock has no effect and the real client is called. The name was patched where it is defined. Patch it in the module that uses it.
    - The test reaches the real payment gateway despite mock.patch. The patch targets the defining module, not the importing one. Patch where the name is looked up.
  ticket: Mock the email client in the signup tests
  subject: modules
- tellings:
    - The function returns a pending Promise instead of the user. An async call is missing await. Await every async call before using its result.
    - A property is undefined because the value is still a Promise. fetchOrder is async and was not awaited. Add await to async calls.
  ticket: Make loadSettings async and await it at start-up
  subject: javascript
- tellings:
    - The component does not re-render. The state array is mutated in place with push. Create a new array when setting React state.
    - The list on screen stays stale after adding an item. React state was mutated, so its reference did not change. Set state to a new array copy.
  ticket: Let users reorder items in the React todo list component
  subject: javascript
- tellings:
    - Items leak from one cart into the next. A list is used as a default argument and shared between calls. Default to None and create the list inside.
    - Options from an earlier call appear in a later one. The mutable default argument dict is created once and shared. Use None as the default.
  ticket: Give send_mail an optional list argument for attachments, empty by default
  subject: python
- tellings:
    - Reading the CSV raises UnicodeDecodeError. The file is opened with the platform's default encoding. Pass encoding utf-8 when opening text files.
    - Accented names are garbled on import. open() was called without an encoding. Open text files with utf-8 explicitly.
  ticket: Import suppliers from an uploaded CSV file
  subject: python
