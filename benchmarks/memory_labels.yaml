# An invented web shop's progress log, and tasks that come after it. Written and labelled by a model,
# before any ranking existed. The odd-numbered tasks are for tuning, the even-numbered are held out.
# Each entry of the log: days ago, its task's title, its files, its learnings.
log:
  - [170, Add the orders table, db/migrations/004_orders.sql, {
      1: "Migrations are numbered SQL files in db/migrations and are never edited once merged; add a new one",
      2: "Run `make schema` after a migration, or the generated models go stale and mypy fails",
      3: "Money is stored as integer cents, never as a float"}]
  - [163, Let customers reset their password, shop/auth/reset.py, {
      4: "Tokens sent to customers are signed with itsdangerous and need a salt of their own for each purpose",
      5: "Emails go through the outbox table; calling the SMTP client directly inside a request blocks the worker",
      6: "Every email template needs both an .html and a .txt version or rendering raises"}]
  - [155, Take card payments, shop/payments/stripe.py, {
      7: "Stripe delivers a webhook more than once, so handlers must be idempotent on the event id",
      8: "The webhook signature is checked against the raw request body, before any JSON parsing",
      9: "Tests use FakeGateway from tests/fakes.py and must not reach the payment provider"}]
  - [149, Add product search, shop/catalog/search.py, {
      10: "Search uses the Postgres tsvector column, which a trigger fills; bulk COPY bypasses that trigger",
      11: "Accents are folded with unaccent() on both the query and the indexed text"}]
  - [141, Paginate the product list, shop/api/products.py, {
      12: "List endpoints use cursor pagination from shop/api/paging.py, since OFFSET was too slow on large tables",
      13: "Any change to an API response needs `make openapi`, because CI compares the committed spec",
      14: "Sort by id as the last key, or rows with equal values repeat across pages"}]
  - [134, Translate the storefront into German, web/src/i18n/de.json, {
      15: "Visible strings go through t() and need a key in every locale file, or the build fails",
      16: "Format prices with formatMoney(), which knows each locale's separators and currency symbol",
      17: "German labels are about a third longer, so buttons cannot have a fixed width"}]
  - [126, Add coupon codes, shop/checkout/coupons.py, {
      18: "Discounts apply before tax and shipping, and the order of steps lives in checkout/pipeline.py",
      19: "Coupon codes are compared in upper case with spaces stripped",
      20: "Round once per order line with ROUND_HALF_UP; rounding the total gave one-cent differences from invoices"}]
  - [118, Upload product photos, shop/media/upload.py, {
      21: "Pillow drops the EXIF rotation when resizing, so call exif_transpose first",
      22: "nginx refuses request bodies over 2 MB unless client_max_body_size is raised in deploy/nginx.conf",
      23: "Files are stored through the Storage class, which is S3 in production and a temp folder in tests"}]
  - [111, Reserve stock at checkout, shop/inventory/reserve.py, {
      24: "Lock stock rows with SELECT FOR UPDATE in sku order, or two checkouts deadlock",
      25: "Available quantity is on_hand minus reserved; do not show on_hand to customers"}]
  - [103, Send the daily sales report, shop/jobs/sales_report.py, {
      26: "Timestamps are stored in UTC, and a business day is cut in the shop's own time zone",
      27: "Scheduled jobs are registered in shop/jobs/beat.py and must be safe to run twice",
      28: "Freeze the clock with time_machine in tests; the report test failed around midnight without it"}]
  - [96, Add the admin area, shop/admin/views.py, {
      29: "Admin views need the @requires(permission) decorator; being logged in is not checked by default",
      30: "Every change made by staff must write an audit_log row through audit.record()"}]
  - [88, Export customers as CSV, shop/admin/export.py, {
      31: "Excel needs a UTF-8 BOM to show umlauts in a CSV file",
      32: "Cells that start with = or + must be prefixed with a quote against formula injection",
      33: "Stream large downloads with a server-side cursor; loading all rows ran the container out of memory"}]
  - [81, Cache the category pages, shop/catalog/cache.py, {
      34: "Cache keys must include locale and currency, or visitors see each other's prices",
      35: "Call invalidate_product() after any write to a product; nothing expires it for an hour"}]
  - [74, Rework the cart drawer, web/src/cart/Drawer.tsx, {
      36: "Cart state lives in the useCart store; copying it into component state shows stale quantities",
      37: "Dialogs use the shared Modal component, which traps focus and closes on Escape",
      38: "Safari on iOS zooms in on inputs whose font is smaller than 16px"}]
  - [66, Add end-to-end tests of checkout, e2e/checkout.spec.ts, {
      39: "Playwright tests select by role or data-testid, and fixed sleeps make them flaky",
      40: "Run `make seed` before the e2e suite, which expects the demo catalogue"}]
  - [59, Rate-limit the login form, shop/auth/throttle.py, {
      41: "Behind the load balancer the client address is in X-Forwarded-For; use client_ip(request)",
      42: "Throttle counters live in Redis and leak between tests unless the clean_redis fixture is used",
      43: "Authentication errors must not reveal whether an account exists"}]
  - [52, Speed up the order history page, shop/orders/history.py, {
      44: "Relationships load lazily, so loops cause N+1 queries; use selectinload and assert_max_queries",
      45: "Create indexes CONCURRENTLY, in a migration marked no-transaction, to avoid locking the table"}]
  - [45, Show shipping rates, shop/shipping/carriers.py, {
      46: "Calls to outside services go through shop/http.py, which sets a timeout and retries with backoff",
      47: "The carrier's API wants weights in grams, while products store kilograms",
      48: "Irish and Hong Kong addresses may have no postcode"}]
  - [38, Delete an account on request, shop/accounts/erase.py, {
      49: "Invoices must be kept for ten years, so erasure anonymises the customer and leaves orders in place",
      50: "A new table with personal data has to be listed in accounts/personal_data.py, or a test fails"}]
  - [31, Upgrade the front-end dependencies, web/package.json, {
      51: "The front end uses pnpm; npm install writes a second lock file that breaks CI",
      52: "Vite only exposes environment variables that start with VITE_"}]
  - [25, Generate PDF invoices, shop/invoices/pdf.py, {
      53: "Invoice numbers come from a gapless counter table, not from a sequence",
      54: "WeasyPrint needs its fonts installed in the Docker image, or non-Latin text becomes boxes",
      55: "An issued invoice is immutable; corrections are credit notes"}]
  - [19, Add structured logging, shop/logging.py, {
      56: "Log with structlog key-value pairs and never include an email address or card data",
      57: "The request id is a contextvar, and background jobs have to be handed it explicitly"}]
  - [14, Put recommendations behind a flag, shop/flags.py, {
      58: "Feature flags are declared in shop/flags.py and default to off in tests",
      59: "A new setting goes into Settings and .env.example together"}]
  - [10, Add product reviews, shop/reviews/views.py, {
      60: "Text written by customers is cleaned with nh3 before it is rendered as HTML",
      61: "POST forms need the CSRF token, which apiFetch() adds by itself"}]
  - [7, Write the sitemap, shop/seo/sitemap.py, {
      62: "Absolute URLs come from site_url(), since the Host header is the internal one",
      63: "Archived products are soft-deleted, so queries need the Product.visible filter"}]
  - [5, Add a dark theme, web/src/theme.css, {
      64: "Colours are CSS variables in theme.css, and stylelint refuses hex values elsewhere",
      65: "Update the visual snapshots with `pnpm test -u` only inside the Docker image"}]
  - [3, Add a health check, shop/health.py, {
      66: "The liveness probe must not touch the database, or a slow query restarts every pod",
      67: "Routes are registered in shop/app.py, and the catch-all must stay last"}]
  - [1, Lazy-load the home page images, web/src/home/Hero.tsx, {
      68: "Give images a width and height to avoid layout shift",
      69: "The bundle has a budget of 250 kB; import heavy libraries dynamically"}]
# Each task, with the learnings that somebody doing it should know.
tasks:
  - ["Add a gift_message column to orders, with a migration", [1, 2]]
  - ["Email customers when their order has shipped", [5, 6]]
  - ["Handle Stripe's charge.refunded webhook", [7, 8, 9]]
  - ["Import the supplier's 50,000 products in bulk; they must be searchable afterwards", [10, 35]]
  - ["Add an API endpoint that lists a customer's orders, newest first", [12, 13, 14]]
  - ["Offer the storefront in French", [15, 16, 17]]
  - ["Support percentage discounts on single order lines", [3, 18, 20]]
  - ["Let customers upload a profile picture from their phone", [21, 22, 23]]
  - ["Two shoppers can buy the last item at the same time; stop overselling stock", [24, 25]]
  - ["Run a weekly job that reports abandoned carts for each day", [26, 27, 28]]
  - ["Let staff edit a product's price in the admin area", [29, 30, 35, 3]]
  - ["Download all orders as a spreadsheet for the accountant", [31, 32, 33]]
  - ["Visitors from Switzerland sometimes see euro prices on category pages", [34, 16]]
  - ["Ask for confirmation in a dialog before an item is removed from the cart", [36, 37, 15]]
  - ["The Playwright test of the coupon field fails now and then", [39, 40]]
  - ["Throttle password reset requests for each IP address", [41, 42, 43]]
  - ["The wishlist page takes four seconds and makes 300 queries", [44, 45]]
  - ["Fetch parcel tracking status from DHL", [46]]
  - ["Store customers' phone numbers in a new table", [50, 1, 2]]
  - ["Add a charting library to the front end", [51, 69]]
  - ["Japanese names show as squares on the invoice PDF", [54]]
  - ["Let support fix a wrong billing address on an invoice that was already sent", [55, 30, 29]]
  - ["Log failed payments so that they can be traced to a request", [56, 57]]
  - ["Roll the new checkout out gradually, with a switch to turn it off", [58, 59]]
  - ["Add a questions and answers form to the product page, where customers write text", [60, 61]]
  - ["Publish an RSS feed of new products with links to them", [62, 63]]
  - ["Change the colour of the sale badge", [64, 65]]
  - ["Confirm a newsletter sign-up with a signed link", [4, 5, 6, 62]]
  - ["Validate the address form: the postcode field rejects some real addresses", [48]]
  - ["On iPhones the page jumps in size when the search box is tapped", [38]]
  - ["Searching for creme does not find Crème brûlée", [11, 10]]
  - ["Show 'only 3 left' on the product page", [25, 15]]
  - ["Shipping quotes for heavy products are a thousand times too low", [47]]
  - ["Remove inactive customers after three years, as GDPR asks", [49, 50, 27]]
  - ["Add a readiness route for Kubernetes beside the health check", [66, 67]]
  - ["Pass the analytics site id to the browser through an environment variable", [52, 59]]
  - ["A coupon typed in lower case with a trailing space is refused", [19]]
  - ["Accept PayPal as a second payment provider", [7, 9, 46, 3]]
  - ["Add an index on orders.created_at", [45, 1]]
  - ["The product gallery shifts the layout while photos load", [68]]
