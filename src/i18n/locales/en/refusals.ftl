## Any request

not-found = There is no such thing here. It may have been deleted.
database-unavailable = The database is not answering. Try again in a moment.
database-disk-full = The server's disk is full or failing, so nothing can be saved. Whoever runs the server must make room.
database-locked = The database is locked by other work. Try again in a moment.
database-read-only = The database is read-only, so nothing can be saved. Whoever runs the server must make it writable.
internal-fault = Something went wrong on the server. Its log has the cause.
rate-limited = Too many attempts. Try again in { $seconds } seconds.
cross-site-post = This form was sent from another site, so nothing was done. Open the page here and try again.
body-too-large = The request is larger than the limit of { $limit }. Send less at a time.
body-cut-off = The request was cut off. Send it again.
form-still-running = This form was already sent, and has not finished. Check whether it took effect before you send it again.
form-of-another-user = Nothing was changed: this form was filled in under another account. Sign in with that one to send it.
login-ended-unkept = You were signed out, and nothing was changed. Sign in, and then do it again.
login-ended = You were signed out, and nothing was changed yet. Sign in again: what you typed is kept.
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
key-expired = This API key has expired. Make a new one in Settings.
key-confined = This key reaches only the links of its own workspace. Use one with full access.
idempotency-key-length = A key has 1 to { $limit } characters.
idempotency-key-reused = This key came with another request within the last day. Use a new key.
filter-empty = This filter is empty. Give it a value, or leave it out.
filter-missing = Give a filter, or all=true to mean every link.
upsert-key-missing = Give a slug or an external_id, by which the link is found.
upsert-removes-alias = “{ $alias }” is an alias of “{ $slug }”, and this list would take it away. Name the link by “{ $slug }”.
upsert-several = Several links have this external_id. Name one of them by its slug.
upsert-other-domain = The link with this external_id is { $short_url }, and a link's domain cannot be changed.
link-unknown = This workspace has no link “{ $link }”.
page-too-large = This page would be too large. Ask for fewer items.
one-link-only = This can be changed only for one link at a time.
outbound-off = This server sends no requests to other hosts. Ask an admin to allow them.
outbound-refuses = This server may not send requests to that URL. Use a public one, or ask an admin to allow it.

## Destinations

url-empty = Enter the URL that the link should lead to.
url-not-an-address = This is not a whole URL. Enter one such as https://example.com/page.
url-mail-address = This looks like an email address. To link to it, put mailto: in front.
url-bad-host = The host name is missing or not valid. Check for spaces and stray characters.
url-bad-port = The port must be a number up to 65535.
url-scheme = URLs that start with { $scheme }: are not allowed. Use one of: { $allowed }.
url-credentials = The URL holds a user name or password, which every visitor would see. Remove the part before the @.
url-too-long = The URL is longer than the limit of { $limit } KiB.
url-loop = This URL leads back to the link itself, or through too many short links. Use the final destination.
url-with-text = There is text beside the URL. Keep only the URL. If the text is a part of it, write each space as %20.
url-pasted-twice = This holds two URLs, or starts with http twice. Keep only one. If the second is a part of the first, write each space as %20.
url-scheme-dangerous = URLs that start with { $scheme }: could harm visitors, and are never allowed.
url-not-web = This URL must start with http or https.
url-blocked = This server does not allow links to { $host }. Ask an admin if it should.

## Links

slug-empty = A link needs a slug. Enter one.
slug-character = A slug cannot hold { $character }. Use letters, digits, emoji, - _ . and /.
slug-segments = Use / only between two words: not at either end, twice in a row, or around . or .. alone.
slug-final-dot = A slug cannot end with a dot, which chats would take for a full stop.
slug-reserved = Duan keeps this path for its own pages. Choose another slug.
slug-taken = “{ $slug }” is taken, perhaps in other letter case. Choose another slug.
tag-reports-differ = Both tags have a shared report, with different settings. Stop sharing one of them before you merge the tags.
tag-comma = A tag cannot hold a comma. Split “{ $tag }” into several.
too-many-tags = A link can have at most { $limit } tags.
selection-changed = Nothing was changed: a link that you chose has been moved or deleted. Reload the list and choose again.
changed-since-listed = “{ $slug }” was changed after you saw the list, so it was left as it is.
channel-newsletter = Newsletter
channel-email = Email
channel-sms = SMS
channel-linkedin = LinkedIn
channel-wechat = WeChat
channel-weibo = Weibo
channel-douyin = Douyin
channel-xiaohongshu = Xiaohongshu
channel-bilibili = Bilibili
channel-zhihu = Zhihu
channel-poster = Poster
channel-flyer = Flyer
channel-packaging = Packaging
channel-unnamed = Other link ({ $link })
campaign-unknown = This workspace has no such campaign.
campaign-full = A campaign can have up to { $limit } links, including those in the trash.
campaign-needs-web-url = A campaign needs a web page, whose URL begins with http or https.
channels-missing = Choose at least one channel.
channel-repeated = The campaign has the channel “{ $name }” already. To tell two apart, give one a content, such as where it is placed.
currency-unknown = “{ $value }” is no ISO 4217 currency code, such as EUR, USD or CNY.
currency-missing = An amount needs a currency, such as EUR.
amount-missing = A currency needs an amount.
amount-format = The amount must be a whole number in the currency's minor unit: 1999 for 19.99 euros.
click-id-invalid = This installation has not issued this click id. Send the whole value of duan_id, unchanged.
click-id-elsewhere = This click id's link is in another workspace, or has been deleted.
click-id-erased = The statistics of this click id's link were erased after the click.
click-id-too-old = The event is more than { $days } days after its click.
conversion-in-future = The time is in the future.
conversion-before-click = The time is before the click, which was at { $time }.
too-many-events = A browser can report up to { $limit } different events for a click.
browser-event-format = Send JSON with click_id and event, and nothing else. Only a server can report amounts, at /api/v1/conversions.
test-missing = This link runs no A/B test. That takes a split with two sides, and the tracking of conversions.
test-side-unknown = This URL is none of the sides of the test.
one-subject-only = Give only one of tag, campaign and links.
links-list-format = Give the ids of up to { $limit } links, between commas.
comparison-not-shareable = To share a comparison, put its links into a campaign.
report-ended = This report has ended. Ask whoever sent it for a new one.
report-not-shared = These statistics are not shared, or no longer.
report-end-in-the-past = This time has passed. To stop the report now, revoke it.
link-left-campaign = This link is no longer in this campaign.
campaign-name-taken = A campaign has this name already. Add channels to that one, or choose another name.
report-password-wrong = The password is wrong.
report-changed-meanwhile = Someone has just changed this report. Nothing was saved, so try again.
logo-must-be-upload = The logo must be an uploaded picture.
summary-needs-mail = This server sends no mail. An admin can set that up.
summary-clicks = Clicks: { $count } (the week before: { $previous })
summary-visitors = Visitors: { $count } (the week before: { $previous })
summary-conversions = Conversions: { $count } (the week before: { $previous })
summary-revenue = Revenue: { $amount } (the week before: { $previous })
summary-top-links = The most clicked links:
mail-summary-subject = Last week at { $name }
mail-summary =
    { $name }, from { $from } to { $to }

    { $figures }

    All statistics: { $url }

    To stop these mails: { $stop }
selection-empty = No link is selected.
too-many-jobs = This workspace has { $limit } changes to many links under way. Wait until one has ended.
job-done-already = This has been done already.
job-cannot-be-undone = This change cannot be undone, is undone already, or has not ended yet.
selection-too-large = Together these links hold more than { $limit } MiB of URLs. Choose fewer at a time.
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
too-many-workspaces = You can be in at most { $limit } workspaces.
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
link-password-wrong = This is not the password.
link-disabled = An admin has disabled “{ $slug }”, so it cannot be changed. The reason: { $reason }
slug-trashed = “{ $slug }” belongs to a link in the trash. Restore that link, or delete it for good to free the slug.
link-trashed = “{ $slug }” is in the trash. Restore it first, or delete it for good.
duplicate-awaits-password = This link was imported without its password. Set one before you duplicate it.
replaced-changed-since = A destination of “{ $slug }” has been changed again since, so the link stays as it is.
not-a-user-id = This is not the id of a user.
over-quota = You may have at most { $limit } links, counting those in the trash. Delete some for good, or ask an admin.
over-hourly-quota = You may make { $limit } links an hour. Try again in { $minutes } min.
domain-closed =
    { $count ->
        [0] No domain is open to this workspace. Ask an admin.
       *[other] This workspace can make links only on: { $open }.
    }
domain-closed-there = { $host } is not open to that workspace. An admin can open it on the domain's page.
too-many-slugs = A link keeps at most { $limit } earlier slugs and aliases. Remove some first.

## Accounts

email-invalid = Enter an email address such as name@example.com.
email-taken = { $email } already has an account.
password-length = A password has { $min } to { $max } characters.
password-wrong = This is not your current password.
sign-in-failed = The email address or the password is wrong.
setup-link-spent = This set-up link is wrong or has been used. If there is an account, sign in; if not, restart the server for a new link.
time-zone-unknown = There is no such time zone. Use a name such as Europe/Berlin.
account-suspended = This account is suspended. Ask an admin.
sign-in-lapsed = This sign-in took too long, or began in another browser. Start again.
code-wrong = This code is wrong. Check that your device's clock is right, or use a recovery code.
code-used = This code has been used. Wait for the next one.
two-factor-already-on = Two-factor sign-in is on already.
sign-up-closed = This server makes no account for you unless an admin invites you.
email-outside-domains = Use an address at one of: { $domains }.
mail-domains-need-mail = Mail domains hold only for verified email addresses, and this server sends no mail to verify any. An admin can invite people instead.
mail-failed = The mail could not be sent. Check the address, or try again later.
invitation-spent = This invitation is wrong, used or too old. Ask for a new one.
invitation-for-another = This invitation is for { $email }. Sign out, and open it again.
reset-spent = This link is wrong, used or too old. Ask for a new one.
reset-needs-admin = This server sends no mail. Ask an admin for a link that sets a new password.
provider-refused = The provider did not sign you in.
provider-failed = The provider could not be reached, or its answer was not valid. The server's log has the cause.
provider-email-unverified = The provider has not verified your email address, so it cannot be matched with an account. If you have one, sign in with its password and link the provider in your settings. Otherwise ask an admin.
provider-email-missing = The provider did not name your email address. If you have an account, sign in with its password and link the provider in your settings. Otherwise ask an admin.
provider-identity-taken = That identity is linked to another account, or yours has one already.
provider-is-only-way-in = Your account has no password, so you could no longer sign in.
provider-cannot-link = The account { $email } belongs to another identity, or its address was never verified. Sign in with its password, or ask an admin for a link that sets a new one.
email-reserved = An admin has invited this address. Use the link in that invitation.
invitee-needs-account = This address has no account here, and only an admin can invite it.
token-format = A token has { $min } to { $max } ASCII letters and digits.
token-taken = This token cannot be used. Leave the field empty for a new one.
password-not-enough = With two-factor sign-in a password is not enough. Use an API key as the signature.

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

## Workspaces

editors-only = You can only read here. It takes an editor, and a key that may write.
owners-only = Only an owner of the workspace may do this.
workspace-left = This page belongs to a workspace that you are not in. Nothing was changed.
workspace-unknown = There is no such workspace, or it is not yours.
workspace-personal = A personal workspace cannot be shared, renamed or deleted. Create another.
workspace-has-links = The workspace still has links, perhaps in its trash. Move them, or delete them for good.
last-owner = A workspace needs an owner. Make someone else one first.
already-a-member = { $email } is a member already.

## Administration

last-admin = This is the last admin. Make someone else one first.
delete-yourself = You cannot delete your own account. Another admin can.
user-has-links = This user still has personal links, perhaps in the trash. Hand them over first, or delete them too.
heir-unknown = Give the email address of another user, who is not suspended.
reason-missing = Give a reason. The link's owner will see it.
report-link-unknown = There is no such link here. Paste the whole short link, such as { $example }.
report-without-host = This destination has no host to block. Disable the link instead.
host-invalid = “{ $host }” is not a host name alone, such as example.com.
scheme-invalid = “{ $scheme }” is not a scheme such as https or zoommtg.
schemes-empty = Allow at least one scheme.
domain-not-bare = Give the host name alone, without a port, path or wildcard.
domain-taken = { $host } is a domain here already.
domain-lost-links = This domain may have had links that were lost when a backup was restored. If it were removed, their slugs could lead elsewhere. Close it to all workspaces instead. An admin who knows that it had none can remove it through the API, with force=true.
domain-in-use = The default domain, and one that has had links, cannot be removed: their slugs could then lead elsewhere. Close it to all workspaces instead.
own-domains-off = Only an admin can add domains here.
own-domain-not-a-name = Enter a domain such as go.example.com.
own-domain-blocked = An admin has blocked this host.
own-domain-dns-failed = The name server did not answer. Try again in a moment.
own-domain-no-record = There is no TXT record at { $name } yet. A new record can take from a few minutes to an hour to be seen.
own-domain-wrong-record = The TXT record at { $name } has another value. Copy the one below: each workspace has its own.
https-required = This server answers such requests only over HTTPS, at { $url }. If you have sent a key or a password over plain HTTP, replace it.
file-not-json = This is not valid JSON: { $cause }.
changed-meanwhile = Nothing was saved, because something that you changed was also changed after you opened this form. Both values are shown at its field. Save again to use yours.
link-changed-meanwhile = The link has changed since it was read, so nothing was saved. Read it again, and repeat the change if it is still wanted.
restore-changed-meanwhile = The link was edited after this page was opened, so nothing was restored. This is what going back would change now.

## Mails

mail-invitation-subject = An invitation to { $site }
mail-invitation =
    { $sender } has invited you to make short links at { $site }.

    { $url }

    The link works once, within { $days } days.
mail-team-invitation =
    { $sender } has invited you into a workspace at { $site }.

    { $url }

    The link works once, within { $days } days.
mail-sign-up-subject = Your account at { $site }
mail-sign-up =
    Open this link to finish signing up at { $site }.

    { $url }

    It works once, within { $days } days. If you did not ask for it, ignore this mail.
mail-has-account =
    Someone tried to sign up at { $site } with your address, which has an account already. You can sign in here:

    { $url }
mail-reset-subject = A new password for { $site }
mail-reset =
    Open this link to choose a new password at { $site }.

    { $url }

    It works once, within { $hours } h. If you ignore it, your password stays as it is.
mail-paused-subject = Webhooks or shared statistics at { $site } are paused
mail-paused =
    In a workspace that you own at { $site }, webhooks or shared statistics are paused, because the member who kept them is gone or may no longer keep them. Keep or delete them here:

    { $url }
mail-broken-subject = Links at { $site } lead to broken pages
mail-broken =
    { $count ->
        [one] The destination of this link has failed three checks in a row:
       *[other] The destinations of { $count } links have failed three checks in a row. They include:
    }

    { $links }

    See why, and change them: { $url }
mail-alert-subject = { $site } needs attention
mail-cleared-subject = Back to normal at { $site }
mail-alert =
    { $text }

    { $url }
alert-backup-failed = The last regular backup failed: { $cause }. Check that --backup-dir can be written to and has room. It is tried again every few minutes.
alert-backup-none = No regular backup has been made yet. Look in the server's log for the cause.
alert-backup-overdue = The regular backup is overdue: the last was made at { $time }. Check that the server is running, and look in its log for the cause.
alert-certificate-missing = { $host } has no certificate: { $cause }. Check that it points at this server, and that port 80 or 443 is open.
alert-certificate-not-renewed = The certificate of { $host } ends at { $time }, and could not be renewed: { $cause }. Check that it points at this server, and that port 80 or 443 is open.
alert-certificate-file = The certificate in --tls-cert ends at { $time }. Replace its files: no restart is needed.
alert-dropped-clicks = The node { $node } has failed to count clicks: { $count } since it started. Its disk is full, or its journal has reached --journal-limit.
alert-journal = Clicks on the node { $node } are not being counted in time: { $kilobytes } kB of them wait in its journal. Check that the database answers and can be written to.
alert-disk = The disk of { $folder } on the node { $node } has only { $megabytes } MB free. Make room, since clicks are lost once it is full.
alert-webhook = A webhook to { $host } has been failing for over half an hour ({ $result }). Its messages are retried for three days. An owner of its workspace can test or remove it.
alert-webhook-gone = A webhook to { $host } is paused, because its receiver answered 410. Keep or delete it in the dashboard.
cleared-backup = Regular backups are being made again.
cleared-certificate = The certificate of { $host } is no longer a problem.
cleared-dropped-clicks = The node { $node } no longer fails to count clicks.
cleared-journal = The node { $node } has caught up with counting clicks.
cleared-disk = The disk of { $folder } on the node { $node } has room again.
cleared-webhook = The webhook to { $host } works again, or has been resumed, paused or removed.
mail-report-subject = A link at { $site } was reported
mail-report =
    A report of abuse is waiting. No more mails follow until all open reports are closed.

    { $url }

## Importing

import-empty = The file is empty.
import-unknown-kind = This is no CSV, xlsx, JSON or SQL file, and no list of redirects. Export or save it as one of those. If it is text in UTF-16, choose that encoding.
import-old-workbook = This workbook is in Excel's old format, or has a password. Save it as xlsx without one, or as CSV.
import-not-xlsx = This is a ZIP file, but no whole xlsx workbook ({ $cause }). Unpack it, or save it as xlsx or CSV.
import-ods = This is an OpenDocument spreadsheet (ods). Save it as xlsx or CSV.
import-apple-document = This is a document of Apple Numbers, Pages or Keynote. In Numbers, choose File > Export To > Excel, and import that file.
import-binary-workbook = This workbook is in Excel's binary format (xlsb). Save it as xlsx or CSV.
import-not-spreadsheet = This is an office document, such as a text or a presentation, but not a spreadsheet. Copy the links into a spreadsheet, and save that as xlsx or CSV.
import-hyperlinks = A sheet has more than { $limit } hyperlinks, or more than { $size } MiB of their URLs. Split it into several sheets.
import-workbook-row-too-long = A row or text in the workbook is longer than the limit of { $limit } MiB.
import-workbook-too-complex = The workbook has too many sheets, styles, texts or formulas. Copy the links into a new workbook, or save them as CSV.
import-damaged = The file is damaged or cut off: { $cause }.
import-unpacks = The file unpacks to more than the limit of { $limit } MiB. Unpack it yourself, or save it as CSV.
import-row-too-long = A row is longer than the limit of { $limit } MiB. A quote may never be closed.
import-columns = Row { $row } has more than { $limit } columns.
import-open-quote = A quote in row { $row } is never closed, so all that follows would be one cell.
import-stray-quote = A quote in row { $row } makes one cell of the rows beneath it. Remove it, or put the whole cell in quotes and double it.
import-domains = The links of { $hosts } would all land on one domain. Add the missing domains first, or choose one for them.
import-no-links = No links can be made out in this file: its first rows hold no header such as URL, and no cell that is a URL by itself. Duan reads CSV, xlsx, JSON, MySQL dumps, and the redirect lists of Netlify, Apache and nginx.
import-no-url-column = It is not clear which column holds the destination. Say what the columns hold.
import-no-such-column = The file has no column “{ $column }”.
import-delimiter = Some lines have a { $delimiter }, which may start another cell or be part of the URL. Choose the delimiter.
import-encoding-unknown = There is no such encoding. Use a name such as utf-8, gbk or windows-1252.
import-date-order = In dates such as “{ $value }” in row { $row }, either the day or the month could come first. Choose the order.
import-dump-cut-off = The dump ends within a statement. Make it again.
import-dump-without-links = None of the tables ({ $tables }) has columns that are known to hold slugs and destinations. Choose the table of links, and say what its columns hold.
import-dump-of-several = Both “{ $one }” and “{ $other }” are tables of links. Choose one, and import the other afterwards.
import-interrupted = The import was stopped. What went in stays, and running it again adds the rest.
import-extra-cells = The row's cells do not match the columns. A comma in a URL or title needs quotes around it.
import-bad-bytes = This holds bytes that are no characters in the file's encoding.
import-date = “{ $value }” is no date that can be read. Write it as 2030-01-31 18:00.
import-count = “{ $value }” is no whole number.
import-advice = { $reason } Use { $options }.
import-other-format = This is a file in the format { $format }, and no CSV, xlsx, JSON or SQL that Duan can read. Unpack it, or export its links as CSV.
import-too-many-names = The file has more than { $limit } different columns, keys or sheets.
import-no-such-sheet = The file has no sheet or table “{ $sheet }” with links.{ $count ->
    [0] {""}
   *[other] {" "}It has: { $sheets }.
}
import-sheet-unclear = It is not clear which column of the sheet “{ $sheet }” holds the destination. Choose one sheet at a time, or say what the columns hold.
import-only-slugs = The file has slugs, but no column is known to hold destinations. Choose to update existing links, or say what the columns hold.
import-may-be-slugs = The column “{ $column }”, with values such as “{ $value }”, could hold the slugs. Without them, every link gets a new code. Say what it holds.
import-may-close = “{ $value }” in the column “{ $column }” could mean that a link should not be open. Say what the column holds, or that it is to be ignored.
import-dump-without-rows = The dump has no INSERT statements, and only those are read. Dump the table of links with its rows, or export it as CSV.
import-several-cells = The file was read as one URL to a line, but this line goes on after its URL. Choose the delimiter.
import-pattern = “{ $text }” is a pattern, which a link cannot express.
import-directive = “{ $text }” has a pattern, a condition or a status that a link cannot express.
import-line-overruled = An earlier line decides what happens to “{ $path }”, so this one never applied.
import-path = “{ $value }” is only a path on the old site. Write the whole URL.
import-bare-domain = This stands for the bare domain, but a link needs a slug.
import-flag = “{ $value }” is neither yes nor no.
import-maybe-blocked = In an export, “disabled” may just mean that the link’s host was blocked at the time. Write “off” to switch the link off, or clear the status to leave it working.
import-state = It is not clear whether “{ $value }” means that the link works. Write active or off.
import-http-status = “{ $value }” is no status of a redirect, which is 301, 302, 307 or 308.
import-may-be-short-links = Either “{ $column }” or “{ $other }” could hold the destinations, and in the second case “{ $column }” may hold the short links. Say what the columns hold.
import-blank-switch = Some cells under “{ $column }” are empty. Confirm that the column says which links are switched on, so that those are switched off, or else ignore it.
import-row-held = This row failed for a reason that its cells do not show. Check it, and then empty its cell under { $column }.
import-json-mixed = An object in the file has links both beside and under one of the keys { $keys }. Rename that key, or make the file a plain list of links.
import-gone = This import is no longer here. A newer upload replaces an older one, and each is removed after a day.
slug-on-two-domains = “{ $slug }” is a link on both { $one } and { $other }. Give the whole short link, or choose the domain.
slug-of-another = “{ $slug }” belongs to another workspace, perhaps in other letter case.
slug-leads-elsewhere = “{ $slug }” already leads to another destination, and stays as it is. An update would change it.
alias-gained = The link was here already, and now answers to “{ $slug }” too.
slug-revived = “{ $slug }” had been deleted, and works again.
slugs-differ = Its short link says “{ $slug }”, so “{ $other }” becomes an alias.
slug-kept-whole = “{ $slug }” is the slug, all of it. If it is a short link, say that its column holds short links.
text-garbled = Its title or tags hold bytes that are no characters in the file's encoding.
alias-left-out = Its other slug “{ $slug }” is taken, and is left out.
image-left-out = Its uploaded picture is not on this server, and is left out.
notes-cut = Its notes are cut to { $limit } characters.
title-cut = Its title is cut to { $limit } characters.
tags-cut = Its tags are cut to { $count } of { $limit } characters each.
tag-split = A tag cannot hold a comma, so one of its tags is split in two.
query-not-overridden = It forwards the query, but a visitor can no longer override the parameters that its destination has.
password-not-in-file = It has a password, which an import cannot carry over. It is disabled until you set one or remove it on the link's page.
kept-all-the-same = It is kept, though a new link like it would be refused: { $reason }
hyperlink-computed = The link behind “{ $shown }” comes from a formula that cannot be followed. Put the URL itself into the cell.
hyperlink-differs = The cell shows “{ $shown }”, but links to “{ $target }”. Remove its hyperlink, or make the two agree.
hyperlink-taken = Its cell shows “{ $shown }” and links to “{ $target }”, which is taken.
hyperlink-left-out = The hyperlink behind “{ $shown }” is left out.
line-left-out = “{ $text }” is no link, and is left out.
cell-unreadable = “{ $value }” under { $column } cannot be read, and is left out.
cell-without-column = “{ $value }” is in a column without a header, and is left out.
setting-left-out = Its setting “{ $name }” cannot be carried over, so the link may not do all that it did.
title-mojibake = Its title “{ $title }” seems to have been saved in the wrong encoding, and is kept as it is.
description-cut = Its card's description is cut to { $limit } characters.
status-contradicted = Its status says “{ $value }”, but its expiry and click limit let it work.
arrives-closed = The file says that it is switched off, so it arrives expired. You can bring it back.
arrives-unblocked = The file says “disabled”, as an export does while a link’s host is blocked. Its host is not blocked here, so the link is not disabled. You can expire it.
arrives-disabled = An admin had disabled it, so it does not redirect here either.
arrives-expired = Its expiry has passed, so it arrives expired.
forward-path-left-out = It does not forward the paths beneath its slug, because not all of them are free.
destination-has-link = Another link here leads to the same destination. This row gets one of its own.
slug-case-variant = Another link has “{ $slug }” in other letter case. Each keeps its own spelling.
slug-not-here = No link here has the slug “{ $slug }”, and the row has no destination for a new one.
slug-repeated = An earlier row gives the link “{ $slug }” another destination.
row-repeated = An earlier row is the same link with other details. Those of this row are left out.
row-differs = The link is here already with other details, and stays as it is. An update would change them.
row-mended = This destination was imported before as “{ $slug }”, with other details. An update would change that link. For a second link, give the row a slug.
alias-kept = The link goes on answering to “{ $slug }”, which the row lacks. An import takes no slug away: do that on the link's page.
qr-style-kept = The style of its QR code stays as it is.
url-doubtful = All of “{ $value }” is taken as the destination. Check that it is one, without a remark.
slug-placeholder = “{ $slug }” is taken as its slug. For a generated code, leave the cell empty.
cell-respelled = “{ $original }” stays, since a spreadsheet seems to have turned it into “{ $saved }”.
slugs-conflict = The row's slug and its short link disagree, and it would give “{ $slug }” another destination. For a new link, empty the short link.
update-closes = With this row the link stops redirecting.
update-opens = The link does not redirect now, and with this row it does.
update-stays-closed = The row says that the link is on, but its dates, its click limit or an admin keep it from redirecting.
