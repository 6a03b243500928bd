## Any request

not-found = There is no such thing here. It may have been deleted.
database-unavailable = The database is not answering. Try again in a moment.
internal-fault = Something went wrong on the server. Its log has the cause.
rate-limited = Too many attempts. Try again in { $seconds } seconds.
cross-site-post = This form was sent from another site, so nothing was done. Open the page here and try again.
body-too-large = The request is larger than the limit of { $limit }. Send less at a time.
body-cut-off = The request was cut off. Send it again.
form-unreadable = The form could not be read. Reload the page and try again.
text-too-long = This is too long. Use at most { $limit } characters.
text-control = Remove the control character { $character }.
not-a-choice = Choose one of: { $choices }.
number-range = Give a whole number from { $min } to { $max }.
number-format = Give a whole number, in digits alone.
server-busy = The server has too much of this to do just now. Try again in a moment.
admins-only = Only an admin may do this.

## The API

key-missing = Send an API key in the header "Authorization: Bearer KEY".
key-unknown = This API key is wrong or was revoked. Make a new one in Settings.
no-such-call = The API has no such call. /api/v1/openapi.json lists them all.
method-not-allowed = This path does not take that method. The Allow header lists those that it does.
not-json = The body is not valid JSON: { $cause }.
not-an-object = Send a JSON object.
field-unknown = There is no such field. Check its spelling, or leave it out.
field-missing = This field is required.
field-type = This must be { $expected }.
given-twice = Give this parameter only once.
time-format = Give a time in the years 1970 to 9998, in RFC 3339 form with its offset, such as 2030-01-31T18:00:00Z.

## Destinations

url-empty = Enter the address that the link should lead to.
url-not-an-address = This is not a whole address. Enter one such as https://example.com/page.
url-mail-address = This looks like a mail address. To link to it, put mailto: in front.
url-bad-host = The host name is missing or not valid. Check for spaces and stray characters.
url-bad-port = The port must be a number up to 65535.
url-scheme = Addresses that start with { $scheme }: are not allowed. Use one of: { $allowed }.
url-credentials = The address holds a user name or password, which every visitor would see. Remove the part before the @.
url-too-long = The address is longer than the limit of { $limit } KiB.
url-loop = This address leads back to the link itself, or through too many short links. Use the final destination.
url-pasted-twice = This holds two addresses, or starts with http twice. Keep only one.

## Links

slug-empty = A link needs a slug. Enter one.
slug-character = A slug cannot hold { $character }. Use letters, digits, emoji, - _ . and /.
slug-segments = Use / only between two words: not at either end, twice in a row, or around . or .. alone.
slug-final-dot = A slug cannot end with a dot, which chats would take for a full stop.
slug-reserved = Duan keeps this path for its own pages. Choose another slug.
slug-taken = “{ $slug }” is taken, perhaps in other letter case. Choose another slug.
tag-comma = A tag cannot hold a comma. Split “{ $tag }” into several.
too-many-tags = A link can have at most { $limit } tags.
too-many-links = At most { $limit } links at a time.
too-many-words = Search for at most { $limit } words.
expiry-in-the-past = This time has already passed. Choose one in the future.
date-invalid = Enter a date and time, such as 2030-01-31 18:00.
cursor-invalid = This is not the "next" of a list with the same sort order. Start from the first page.
qr-too-long = This short link is too long for such a QR code. Choose less error correction and no logo, or a shorter slug.
slug-and-code = Give a slug, or ask for a kind of generated code, but not both.
code-not-random = A code that is hard to guess must be random. Leave the strategy out.
code-hash-alphabet = The alphabet of this server is too small for hash codes. Choose sequence or random.
code-hash-length = A hash code always has { $length } characters. Leave the length out, or choose another strategy.
too-many-entries = At most { $limit } of these are allowed.
starts-after-expiry = The link would expire before it starts. Move one of the two times.
slug-forwarded = Every path beneath “{ $slug }” belongs to that link. Choose another slug.
forward-path-impossible = Paths beneath this slug cannot be forwarded: Duan keeps them, or it has more than { $limit } segments.
forward-path-blocked = The slug “{ $slug }” lies beneath this one, so its paths cannot be forwarded.
rule-without-condition = A rule needs at least one condition.
country-format = “{ $value }” is not a country's two-letter ISO code, such as CN, GB or US.
language-format = “{ $value }” is not a language code, such as zh or pt-BR.
split-weightless = At least one weight must be above 0.
image-too-large = The picture is larger than the limit of { $limit } MiB.
image-too-many-pixels = A picture may be at most { $limit } pixels wide and high.
image-unreadable = This is not a whole PNG, JPEG or WebP picture.
image-unknown = There is no such upload. Upload the picture again.
image-not-web = A picture's address must start with http or https.
link-password-wrong = This is not the password.

## Accounts

email-invalid = Enter an email address such as name@example.com.
email-taken = { $email } already has an account.
password-length = A password has { $min } to { $max } characters.
password-wrong = This is not your current password.
sign-in-failed = The email address or the password is wrong.
setup-link-spent = This set-up link is wrong or has been used. If there is an account, sign in; if not, restart the server for a new link.
time-zone-unknown = There is no such time zone. Use a name such as Europe/Berlin.

## Statistics

period-and-range = Give a period, or from and to, but not both.
range-backwards = The range ends before it starts.
bound-format = Give a date such as 2030-01-31, or a time with its offset such as 2030-01-31T18:00:00Z.
too-many-points = The range has more than { $limit } such intervals. Choose a longer interval, or a shorter range.
demo-needs-empty-workspace = This user has links. Made-up clicks must not mix with real ones, so use a new user.

## QR codes

qr-inverted = The code must be darker than its background, or many scanners cannot read it.
qr-unreadable = The code could not be read back. Use more contrast, or another logo.
colour-format = Give a colour such as #1b1c22.
caption-no-font = The server has no font for “{ $character }”. Leave it out, or have a font such as Noto Sans CJK installed there.
