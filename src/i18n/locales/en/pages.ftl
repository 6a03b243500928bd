## Dates, as strftime patterns

format-date-time = %-d %b %Y, %H:%M
format-date = %-d %b %Y
format-day = %-d %b
format-day-time = %-d %b, %H:%M
format-week = Week of %-d %b %Y
format-month = %b %Y

## Everywhere

links = Links
qr-code = QR code
sign-out = Sign out
save = Save
saved = Saved.
clash-stored = Saved meanwhile
clash-typed = Yours
cancel = Cancel
close = Close
any = Any
anyone = Anyone
and-more = and { $number } more
server-unreachable = The server cannot be reached. What you typed is still here, so try again in a moment.
confirm-discarding = Your changes are not saved. Do that again to discard them.
just-now = Just now
minutes-ago = { $count } min ago
hours-ago = { $count } h ago
upload-drop = Drop a picture here, or click to choose one
import-drop = Drop a file here, or click to choose one
open-calendar = Open the calendar
rule-any = Type to choose
host-is-blocked = Links to { $host } are blocked.
workspace-created = Created “{ $name }”. Invite its members here.
skip-to-content = Skip to the content
navigation = Main navigation
go-to = Go to…
palette-placeholder = Find a link or a page
search-links-for = Search all links for “{ $text }”
color = Colour
color-black = Black
color-gray = Grey
color-red = Red
color-orange = Orange
color-yellow = Yellow
color-green = Green
color-teal = Teal
color-blue = Blue
color-indigo = Indigo
color-purple = Purple
color-pink = Pink
undo = Undo
copy = Copy
copied = Copied
copy-failed = Could not copy. Select the text instead.
failure-title = That did not work
failure-not-found = Not found
to-links = Go to your links
on = On
off = Off
none = None
remove = Remove
upload = Upload
upload-hint = PNG, JPEG or WebP, up to { $limit } MiB.
done = Done.
optional = Optional.
open = Open
manage = Manage
set-up = Set up
role = Role
reason = Reason
domain = Domain
nothing-matches = Nothing matches.
ticket-mailed = A link was mailed to { $email }. It works once, until { $until }.
ticket-not-mailed = The mail could not be sent, so give this link to { $email } yourself. It works once, until { $until }.
ticket-to-copy = Give this link to { $email }. It works once, until { $until }, and will not be shown again.

## Signing in

sign-in = Sign in
email = Email
password = Password
password-hint = At least 8 characters.
setup-title = Welcome to Duan
setup-intro = Create the first account. It will be the admin.
setup-submit = Create account
setup-needed = There is no account yet. Open the set-up link that the server printed when it started.
resume-hint = Signed in from another tab?
resume = Continue
kept-title = Send what you typed?
kept-intro = You had been signed out, so this form has not been sent yet. If it had a file, choose that again afterwards.
kept-send = Send it now
kept-discard = Discard it
sign-in-with = Sign in with { $provider }
provider-link = Link { $provider }
provider-link-intro = Link your account at { $provider } to sign in with it, whichever email address it has.
provider-is-linked = Your account is linked to { $provider }, and you can sign in with it.
provider-password = Your password here
provider-continue-intro = Next, sign in at { $provider } with the account that you want to link. You will then come back here.
provider-continue = Continue to { $provider }
provider-unlink = Unlink
provider-unlink-warning = You will sign in with your password. Signing in through the provider links it again if it has the same verified email address.
sign-up = Sign up
sign-up-sent = We have sent you a link with which to go on.
check-mail = Check your mail
forgot-password = Forgot your password?
send-reset = Mail me a link
reset-sent = If the email address has an account with a password, a link is on its way. It works for an hour.
code = Code
code-hint = From your authenticator app, or one of your recovery codes.
start-again = Start again
join = Join
join-site = Choose a password for { $email }.
join-as-admin = { $email } is invited to be an admin.
join-team = { $email } is invited into “{ $team }”, with the role { $role }.

## Making and editing a link

url-to-shorten = Long URL
shorten = Shorten
destination = Destination
slug = Slug
slug-hint = Leave it empty for a generated code.
slug-hint-edit = If you change it, the old slug goes on working.
title = Title
title-hint = Only your workspace sees it
tags = Tags
expiry = Expiry
expiry-never = Never
expiry-keep = As it is: { $time }
expiry-keep-never = As it is: never
expiry-in-hours =
    { $count ->
        [one] In 1 hour
       *[other] In { $count } hours
    }
expiry-in-days =
    { $count ->
        [one] In 1 day
       *[other] In { $count } days
    }
expiry-on-date = On a date…
expiry-date = Date and time ({ $zone })
redirect = Redirect
redirect-temporary = Temporary ({ $code })
redirect-permanent = Permanent ({ $code })
redirect-hint = A temporary redirect counts every click and follows edits at once. A permanent one tells search engines to index the destination, but browsers keep it for up to { $minutes } minutes, and meanwhile miss edits and are not counted again.
link-reused = You had already shortened this URL, so this is the same link.
make-separate = Make a separate link
edit-link = Edit link
new-link = New link
create-link = Create link
url-placeholder = Paste a long URL and press Enter
slug-placeholder = generated
slug-free = This short link is free.
suggestions = Suggestions
tags-placeholder = Add a tag
expires = Expires
redirect-kind = Kind of redirect
limit-of-clicks = Up to { $limit } clicks
state-asks = Asks first
state-hard-to-guess = Hard to guess
state-custom = Custom
state-forwards = Forwards
state-rules =
    { $count ->
        [one] 1 rule
       *[other] { $count } rules
    }
state-sides =
    { $count ->
        [one] 1 side
       *[other] { $count } sides
    }
state-aliases =
    { $count ->
        [one] 1 alias
       *[other] { $count } aliases
    }
qr-after-creating = Its QR code is made with the link.
split-between = Split { $count } ways: { $sides }
hard-to-guess = Make the code hard to guess
hard-to-guess-hint = A long random code, for a link that only its recipients should find.
fetch-title = Fetch the page's title, card and icon
fetch-title-hint = The server opens the destination once. Leave this off for a URL that works only once.
utm = UTM
utm-intro = These are added to every web destination of the link, also those of rules and a split, for its site's analytics.
utm-complete = Add the UTM values where they are missing
utm-complete-hint =
    { $count ->
        [one] One destination of this link lacks some of it.
       *[other] { $count } destinations of this link lack some of it.
    }
utm-source = Source
utm-medium = Medium
utm-campaign = Campaign
utm-term = Term
utm-content = Content
utm-near-miss = Earlier links have “{ $value }”, which statistics count apart from this.
tracking = Tracking
part-of = Part of
campaign-join-hint = A link brings its past clicks along, and leaves any other campaign. Reports name it by its UTM source. If the campaign tracks conversions, the link starts to.
track-conversions = Track conversions
track-conversions-hint = Adds duan_id to the URL that people are sent to, so that your site can report sign-ups and sales.
access = Access
starts = Starts
expired-url = Afterwards, lead to
expired-url-hint = For visitors who come once it is expired or used up.
max-clicks = Click limit
max-clicks-hint = Earlier clicks count. Previews and other bots do not.
link-password-hint = Visitors must type it. At least 8 characters.
link-password-hint-set = It has one. Type another to replace it.
remove-password = Remove the password
another-password = Another password
confirm = Ask before opening
confirm-hint = Visitors press a button first, so that a mail scanner cannot use up a one-time link.
reach = Aliases and forwarding
aliases = Also reached by
aliases-hint = More slugs for this link, separated by commas. One that you take away stops working.
forward-query = Forward the query
forward-query-hint = A visit's ?ref=blog is added to the destination, unless that has a ref.
forward-path = Forward the path
forward-path-hint = What follows the slug and a slash is added to the destination.
card = Preview card
card-title = Card title
card-description = Description
card-image = Picture URL
card-image-hint = 1200 × 630 pixels suit most networks.
card-upload = Or upload a picture
card-image-alt = The card's picture
card-copy = Start from the destination's card
card-custom = Networks and chats will show this.
card-not-custom = Without a card of your own, networks show the destination's.
routing = Rules and split
rules = Rules
rules-intro = The first rule that holds decides where a visitor goes. All that is filled in must hold.
rule-add = Add a rule
rule-number = Rule { $number }
rule-raise = Move up
rule-language-hint = For one region only, type a code such as pt-BR.
rule-before = Until
rule-query = Query
rule-query-hint = Such as ref=blog, or ref for any value.
rule-url = Then lead to
split = Split
split-intro = Where no rule holds, a split divides visitors by weight, in place of the destination. Each visitor stays on one side.
split-add = Add a side
split-side = Side { $number }
split-weight = Weight
trial = Try a visitor
trial-time = Time
trial-run = Try
trial-main = No rule holds, so they go to { $url }
trial-rule = Rule { $number } sends them to { $url }
trial-split = No rule holds, so the split decides.
split-replaces = The split takes the place of this destination, so no visitor is sent here.

## The list

no-links = No links yet
no-links-advice = Paste a long URL above and press Enter.
all-put-away = All links are archived or in the trash
nothing-found = No link matches
show-all = Show all links
search = Search
tag = Tag
all-tags = All tags
status = Status
any-status = Any status
status-active = Active
status-expired = Expired
expires-on = Until { $date }
sort = Order
sort-created = Newest
sort-maker = By maker
sort-domain = By domain
sort-clicks = Most clicked
sort-last-clicked = Last clicked
apply = Apply
total-links =
    { $count ->
        [one] 1 link
       *[other] { $number } links
    }
total-clicks =
    { $count ->
        [one] 1 click
       *[other] { $number } clicks
    }
clicks-unit =
    { $count ->
        [one] click
       *[other] clicks
    }
first-page = First page
older-invitations = Older invitations
next-page = Next page
previous-page = Previous page
status-scheduled = Not started
status-used-up = Used up
starts-on = From { $date }
status-disabled = Disabled
status-trashed = In the trash
archived = Archived
not-archived = Not archived
look-in-trash = Look in the trash
look-in-archive = Look among archived links too
archived-or-not = Archived or not
viewer-notice = You are a viewer here: you can read links and statistics, and download QR codes.
filter = Filter
no-tag-found = No tag has this in its name.
more-tags = These are only the first. Search all tags
find-tag = Find a tag
clicked = Clicked
never-clicked = Never clicked
archive-filter = Archive
maker = Made by
former-member = Former member
count-matches = Count the matches
matching-links =
    { $count ->
        [one] 1 link matches
       *[other] { $number } links match
    }
more-for-list = More for the list
more-for-link = More for { $slug }
trash = Trash
trash-empty = The trash is empty

## Acting on links

select-all = Select all
select-link = Select { $slug }
selected = Selected
select-all-matching = All { $number } that match
select-all-uncounted = All that match
tag-verb = Tag
export = Export
export-title =
    { $count ->
        [one] Export 1 link
       *[other] Export { $count } links
    }
edit = Edit
expire = Expire
expire-now = Expire now
bring-back = Bring back
retag-title =
    { $count ->
        [one] Edit the tags of 1 link
       *[other] Edit the tags of { $count } links
    }
tags-to-add = Tags to add
tags-to-remove = Tags to remove
delete = Delete
delete-title =
    { $count ->
        [one] Delete this link?
       *[other] Delete these { $count } links?
    }
delete-warning = Visitors will be told that the link is gone, and its statistics will be erased. This cannot be undone. To stop a link and keep its statistics, expire it instead.
delete-for-good = Delete for good
links-expired =
    { $count ->
        [one] 1 link expired.
       *[other] { $count } links expired.
    }
links-brought-back =
    { $count ->
        [one] 1 link brought back.
       *[other] { $count } links brought back.
    }
links-tagged =
    { $count ->
        [one] Changed the tags of 1 link.
       *[other] Changed the tags of { $count } links.
    }
links-deleted =
    { $count ->
        [one] 1 link deleted.
       *[other] { $count } links deleted.
    }
links-trashed =
    { $count ->
        [one] 1 link moved to the trash.
       *[other] { $count } links moved to the trash.
    }
links-restored =
    { $count ->
        [one] 1 link restored.
       *[other] { $count } links restored.
    }
links-archived =
    { $count ->
        [one] 1 link archived. It goes on redirecting.
       *[other] { $count } links archived. They go on redirecting.
    }
links-unarchived =
    { $count ->
        [one] 1 link taken out of the archive.
       *[other] { $count } links taken out of the archive.
    }
link-duplicated = This is the copy. It has a short link of its own.
trash-with-count = Trash ({ $number })
trash-intro = Links in the trash lead nowhere. They keep their slugs and statistics for { $days } days, and are then deleted.
trashed-until = This link is in the trash, and leads nowhere. It can be restored until { $time }.
restore-from-trash = Restore
archive = Archive
unarchive = Unarchive
duplicate = Duplicate
notes = Notes
notes-hint = No visitor sees them.
last-click = Last click
move = Move
move-title =
    { $count ->
        [one] Move 1 link
       *[other] Move { $count } links
    }
move-to = To the workspace
move-warning = A link that moves leaves its campaign, and so that campaign's report. Its conversions must then be sent with a key of the new workspace.
move-hint = The links go on working, and take their statistics along.
links-moved =
    { $count ->
        [one] 1 link moved.
       *[other] { $count } links moved.
    }
compare = Compare
assign-title =
    { $count ->
        [one] Campaign of 1 link
       *[other] Campaign of { $count } links
    }
links-joined-campaign =
    { $count ->
        [one] 1 link joined the campaign.
       *[other] { $count } links joined the campaign.
    }
links-left-campaign =
    { $count ->
        [one] 1 link left its campaign.
       *[other] { $count } links left their campaigns.
    }
report-was-dismissed = The report about { $link } is dismissed.
reported-link-disabled = { $link } is disabled.
reported-host-blocked = The host that { $link } led to is blocked.
links-disabled =
    { $count ->
        [one] 1 link disabled.
       *[other] { $count } links disabled.
    }
replace = Replace
replace-in-destinations = Replace in destinations
replace-title =
    { $count ->
        [one] Replace in the destinations of 1 link
       *[other] Replace in the destinations of { $count } links
    }
replace-intro = The text is replaced wherever it stands in a destination, also in rules and a split. An A/B test starts anew if one of its sides changes. You will see a preview first.
replace-find = Find
replace-with = Replace with
replace-preview = Preview
replace-before = Before
replace-after = After
replace-samples =
    { $count ->
        [one] The destination that changes.
       *[other] The first { $count } destinations that change.
    }
replace-would-change =
    { $count ->
        [one] 1 of { $total } links would change.
       *[other] { $count } of { $total } links would change.
    }
replace-change-text = Change the text
replace-confirm =
    { $count ->
        [one] Replace in 1 link
       *[other] Replace in { $count } links
    }
links-replaced =
    { $count ->
        [one] Replaced the text in 1 link.
       *[other] Replaced the text in { $count } links.
    }
links-unreplaced =
    { $count ->
        [one] 1 link has its old destination again.
       *[other] { $count } links have their old destinations again.
    }
jobs = Changes to many links
jobs-intro = Open one to see its progress, or to undo it. They are kept for 30 days.
jobs-empty = There is none yet. Replacements that you make here, and changes to all links that match a filter, will be listed.
job-preview = Preview of the replacement
job-running = Changing links…
job-done = Finished
job-stopped = Stopped
job-undone = Undone
job-stop = Stop
job-progress = { $done } of { $total } links
job-goes-on = This goes on if you close it.
job-open-link = Open the link
job-failed =
    { $count ->
        [one] 1 link cannot be changed:
       *[other] { $count } links cannot be changed:
    }
no-tags = No tags yet
no-tags-advice = Give a link a tag when you create or edit it, or select several links and choose Tag.
edit-tag = Edit the tag “{ $tag }”
delete-tag = Delete the tag “{ $tag }”
tag-name = Name
tag-name-hint = Another tag's name merges the two. Shared statistics follow the tag.
merge-tags = Merge
merge-warning = “{ $other }” exists already. All links tagged “{ $tag }” will get that tag instead, which cannot be undone.
delete-tag-warning =
    { $count ->
        [one] The tag is taken off 1 link, which goes on working. Its shared statistics stop.
       *[other] The tag is taken off { $count } links, which go on working. Its shared statistics stop.
    }
tag-saved = The tag “{ $tag }” is saved.
tag-deleted = The tag “{ $tag }” is deleted.

## A link's page

created = Created
cap-used = { $used } of { $cap } used
history = History
history-empty = This link has not been edited.
history-intro = Going back is an edit too, so it can be undone. Slugs added since go on working.
restore = Go back to before this
restore-title = Go back to before { $time }?
restore-intro = This undoes that edit and all later ones. These settings will change:
restore-no-changes = The link is already as it was then.
restore-stops-link = With these settings the link will not lead visitors on.
restore-confirm = Restore
restored = The earlier version is restored.
share = Share
share-sheet = Share with…
share-card-hint = Networks show the destination's title and picture, unless you give the link a card of its own.
share-wechat = For WeChat: scan this, then share the page from its menu.
disabled-because = An admin has disabled this link: { $reason }
disabled-by-host = This link does not work, because the server's policy rules out { $host }. It works again once it leads elsewhere.
link-tabs = About this link
sharing = Sharing
share-link = Share the link
otherwise = Otherwise
ended-expired = This link has expired. Bring it back before you share it.
ended-used-up = This link is used up. Raise its click limit before you share it.
ended-trashed = This link is in the trash. Restore it before you share it.
ended-disabled = This link is disabled, and leads nowhere. Its page says why.
ended-for-viewer = This link has ended, and leads nowhere.
disabled-by-policy = This link does not work, because the server's policy rules out one of its destinations. It works again once that is changed.

## QR codes

qr-start-intro = The code holds a short link, so you can count its scans and change where it leads after it is printed.
qr-make = Make code
qr-alt = QR code for { $link }
qr-size = Size in pixels
download = Download { $format }
qr-unreachable-for-admin = A phone cannot reach { $address }, which only means this computer. Before you print a code, give Duan a public URL. The overview in the admin area says how.
qr-unreachable = A phone cannot reach { $address }, which only means this computer. Before you print a code, ask an admin to give Duan a public URL.
qr-codes = QR codes
qr-millimetres = PDF width in mm
qr-margin = Margin in modules
qr-foreground = Colour
qr-background = Background
qr-shape = Modules
qr-square = Square
qr-rounded = Rounded
qr-level = Error correction
qr-level-auto = Automatic
qr-caption = Caption
qr-presets = Presets
qr-preset-classic = Classic
qr-preset-soft = Soft
qr-preset-dots = Dots
qr-preset-leaf = Leaf
qr-scan-me = Scan me
qr-swatches = Colours
qr-corners = Corners
qr-corners-plain = Plain
qr-corners-dot = Dot
qr-frame = Frame
qr-print-options = Size and printing
qr-style = Style
qr-workspace-style = The workspace's QR style
qr-workspace-style-intro = Every link that has no style of its own gets this one, with its logo.
qr-use-workspace-style = Use the workspace's style
qr-change-style = Change the style
qr-newest = Newest links
qr-sheet-advice = Select links for a sheet
qr-own-styles = Each in its own style
qr-one-style = One style for all
qr-selection-title =
    { $count ->
        [one] The QR code of 1 link
       *[other] The QR codes of { $count } links
    }
qr-selection-ended =
    { $count ->
        [one] 1 of these links has ended, so its code leads nowhere: { $slugs }
       *[other] { $count } of these links have ended, so their codes lead nowhere. They include { $slugs }.
    }
qr-logo = Logo
qr-logo-remove = Remove the logo
qr-smallest = Smallest code
qr-smallest-hint = Fewer, larger modules. Its scans count as plain clicks.
qr-save = Save the style
qr-preview = Preview
qr-read-back = Checked: it reads as { $content }
qr-low-contrast = The contrast is low. Phones may fail in poor light.
qr-narrow-margin = The margin is narrow. Leave light space around the code where you place it.
qr-small-print = At this width in mm, the modules are hard to print and scan.
qr-sheet = Sheet to print (A4)
qr-archive = ZIP of { $format } files

## Settings

signed-in-as = Signed in as { $email }
account-settings = Account settings
workspace-settings = Workspace settings
general = General
keys-and-tools = API keys and tools
workspace-domain = Domain of new links
workspace-domain-hint = It is chosen unless a link names another, also in the API.
workspace-owners-only = Only an owner can change the settings of this workspace.
workspaces-advice = A shared workspace lets a team work on the same links.
shortcuts = Keyboard shortcuts
shortcut-palette = Go to any link or page
shortcut-next = Next row
shortcut-previous = Previous row
shortcut-select = Select the row
shortcut-escape = Leave a field, or close
shortcut-help = Show this list
shortcuts-are-on = Single keys act unless you are typing in a field.
shortcuts-are-off = Single keys are turned off. Ctrl K still works.
language-and-time = Language and time
language = Language
language-of-browser = Same as the browser
time-zone = Time zone
password-intro = Changing it signs you out everywhere else. API keys go on working.
current-password = Current password
new-password = New password
change-password = Change password
password-changed = Your password is changed, and you are signed out everywhere else.
api-keys = API keys
api-keys-intro = A key lets a program work in one workspace. With full access it can do all that you can, in any of them.
api-docs = API reference
api-body = Body
key-name = Name of a new key
key-unnamed = Unnamed key
create-key = Create key
key-shown-once = Copy your new API key now. It will not be shown again.
revoke = Revoke
revoke-warning = Programs that use this key will stop working.
key-revoked = The key is revoked.
recipes = Use this key
recipe-curl = Paste this into a terminal.
recipe-sharex = Open the file, and ShareX offers to make Duan its URL shortener. The file holds your key.
recipe-sharex-download = Download for ShareX
recipe-shortcut-name = iOS Shortcut
recipe-shortcut = In the Shortcuts app, make a shortcut that receives URLs from the share sheet.
recipe-shortcut-request = Add “Get Contents of URL” with this URL, the method POST, and a JSON body whose field url is the shortcut's input:
recipe-shortcut-header = Give it the header Authorization with this value:
recipe-shortcut-result = Add “Get Dictionary Value” for the key short_url, and then “Copy to Clipboard”.
recipe-n8n = Add an HTTP Request node, choose “Import cURL”, and paste this.
recipe-shlink-name = Shlink's apps
recipe-shlink = Add a server with this URL, and your key as its API key.
recipe-mcp-name = AI assistant (MCP)
recipe-mcp = Add this to the assistant's MCP settings. It can then do what the key allows, but delete nothing for good.
bookmarklet = Bookmarklet
bookmarklet-intro = Drag this to your bookmarks bar. Press it on any page to shorten that page.
bookmarklet-name = Shorten with Duan
key-access = Access
access-read = Read only
access-write = Read and write links
access-full = Full access
never-used = Never used
last-used = Last used { $time }
logins = Where you are signed in
login-began = Signed in { $time }
this-login = This one
end-login = End
end-other-logins = End all others
two-factor = Two-factor sign-in
two-factor-intro = Signing in also takes a code from an app on your phone.
two-factor-required = This server requires two-factor sign-in. Set it up to go on.
two-factor-pair = Scan the QR code with an authenticator app, or type this key into it.
two-factor-confirm = The six digits that the app then shows. You will be signed out everywhere else.
two-factor-is-on = It is on. Recovery codes left: { $count }.
two-factor-stays-on = This server requires it. If you set up another app, the codes of this one and your recovery codes stop working.
two-factor-replace = Set up another app
turn-on = Turn on
turn-off = Turn off
renew-recovery-codes = Make new recovery codes
recovery-codes-shown-once = Keep these recovery codes safe. Each works once in place of the app's code. They will not be shown again.

## What visitors see

visitor-not-found = There is no such link
visitor-vacancy = You are signed in, so you can make “{ $slug }” lead somewhere.
visitor-create = Create this link
visitor-not-found-advice = Check that the URL is complete, and that capital and small letters are right.
visitor-expired = This link has expired
visitor-deleted = This link was deleted
visitor-gone-advice = Ask whoever shared it for a new one.
visitor-unavailable = This link cannot be opened just now
visitor-unavailable-advice = The fault is on our side. Please try again in a moment.
visitor-mistyped = This link looks mistyped
visitor-mistyped-advice = One of its characters is probably wrong, or two are swapped. Compare it with the original.
visitor-used-up = This link has been used up
visitor-withheld = This link is private
visitor-withheld-advice = Open the link itself in a browser to go on.
visitor-password = This link needs a password
visitor-confirm = Open this link?
visitor-opening = Opening the link…
visitor-continue = Continue
visitor-leads-to = { $link } leads to
visitor-leads-to-one-of = { $link } leads to one of these
visitor-not-started = This link is not open yet
visitor-not-started-advice = Please come back later.
visitor-disabled = This link has been disabled
visitor-disabled-advice = It may have led somewhere harmful. Be careful with whatever brought you here.
report-link = Report this link
report-a-link = Report a link
short-link = Short link
report-details = What is wrong?
report-email-hint = Optional, in case an admin has questions. The link's owner does not see it.
report-send = Send report
report-thanks = Thank you
report-sent = An admin will look at the link.
reason-phishing = Phishing or fraud
reason-malware = Malware
reason-spam = Spam
reason-illegal = Illegal content
reason-other = Something else
reason-imported-ban = Banned where it was imported from

## Statistics

statistics = Statistics
tag-statistics = Statistics: { $tag }
live = Live
period = Period
today = Today
period-days = { $count } days
period-year = 12 months
period-all = All time
range-from = From
range-to = To
previous-month = Previous month
next-month = Next month
places = Places
remove-filter = Remove the filter { $filter }
clicks = Clicks
visitors = Visitors
qr-scans = QR scans
bots = Bot visits
previous-none = None in the period before
previous-change = { $change } from { $previous }
chart-caption = { $metric } over time
no-clicks = Nothing in this period. Share the link, or choose a longer period. Visits show within seconds.
interval = Interval
interval-hour = Hours
interval-day = Days
interval-week = Weeks
interval-month = Months
top-links = Top links
dimension-source = Source
dimension-referrer = Referring site
dimension-country = Country or region
dimension-city = City
dimension-device = Device
dimension-browser = Browser
dimension-system = System
dimension-bot = Bot
value-unknown = Unknown
value-other = Other
value-direct = Direct
city-in-country = { $city }, { $country }
device-desktop = Computer
device-mobile = Phone
device-tablet = Tablet
device-tv = TV
device-console = Game console
app-wechat = WeChat
app-weibo = Weibo
app-douyin = Douyin
app-zhihu = Zhihu
app-xiaohongshu = Xiaohongshu
app-bilibili = Bilibili
app-baidu = Baidu
app-bing = Bing
app-google = Google
app-linkedin = LinkedIn
app-alipay = Alipay
app-dingtalk = DingTalk
app-huawei-browser = Huawei Browser
app-mi-browser = Mi Browser
app-qq-browser = QQ Browser
app-uc-browser = UC Browser
app-quark = Quark
app-samsung-internet = Samsung Internet
app-android-browser = Android Browser
app-google-app = Google app
app-web-view = Web view
app-harmonyos = HarmonyOS
bot-head-request = HEAD request
nothing-yet = Nothing in this period.
location-off = To see visitors' cities, ask an admin to set them up.
location-off-for-admin = Visitors' cities are not set up. The overview in the admin area says how to do that.
map-credit = Outlines: Natural Earth
location-credit = Countries by IPFire Location (CC BY-SA 4.0)
location-credit-db-ip = IP Geolocation by DB-IP
recent-visits = Latest visits
stats-busy = The server is too busy to show statistics just now. Reload the page in a moment.
stats-pruned = Single clicks before { $time } are no longer kept. Filters reach only the later ones, and an earlier day that the period covers in part is ranked as “Other”.
stats-definitions = Times are in { $zone }. Clicks are visits by people; previews, crawlers and tools such as curl are bot visits. Visitors are counted for each link and UTC day and then summed, without cookies. Changes compare with the same stretch of the period before.
share-title = Share statistics
share-intro = Anyone with the URL can read and print these statistics. They see no destinations or single visits, and titles and revenue only if you choose.
share-create = Make a URL
share-paused = This URL is paused, and shows nothing until an owner keeps it.
share-revoke-warning = The URL will stop working at once.
share-ended = This report ended on { $time }, and shows nothing.
share-open = Anyone with the URL can read it
share-needs-password = Needs a password
share-until = until { $time }
share-clicks-only = clicks only
share-with-results = with UTM values and conversions
share-with-titles = with titles
share-with-revenue = with revenue
report-settings = Report settings
report-name = Name of the report
report-name-hint = Readers see it as the heading.
report-password-hint = Optional, at least 8 characters.
report-ends = Ends ({ $zone })
report-shows-results = Show UTM values and conversions
report-shows-results-hint = A campaign's report names its channels in any case.
report-shows-revenue = Show revenue
report-shows-revenue-hint = Only together with conversions.
report-shows-titles = Show the titles of links
report-shows-titles-hint = Otherwise a link goes by the name of its channel, or by its short link.
report-locked = This report needs a password
report-unlock = Open the report
print = Print
erase = Erase statistics
erase-warning = All of this link's clicks will be erased, also from your totals. The link goes on working. This cannot be undone.
erase-for-good = Erase for good
erased = The statistics are erased.
value-no-referrer = No referrer
lists-count-clicks = The lists below count all clicks.
dimension-utm-source = UTM source
dimension-utm-medium = UTM medium
dimension-utm-campaign = UTM campaign
conversions = Conversions
revenue = Revenue
currency = Currency
conversion-rate = Rate
rate-of-clicks = { $rate } of clicks
more-currencies = { $count } more currencies
other-currencies = and { $amounts }
event = Event
events = Events
each-conversion-csv = Each conversion (CSV)
conversions-definitions = Conversions and revenue count on the day of their event. A rate is the share of the period's clicks that have converted, then or since.
comparison =
    { $count ->
        [one] 1 link compared
       *[other] { $count } links compared
    }

## Campaigns, conversions and A/B tests

campaigns = Campaigns
campaign = Campaign
channels = Channels
results = Results
client-report = Report
new-campaign = New campaign
create-campaign = Create campaign
edit-campaign = Edit campaign
delete-campaign = Delete campaign
delete-campaign-warning = “{ $name }” and its shared report are deleted. Its links go on working, with their statistics and conversions.
campaign-deleted = The campaign { $name } is deleted.
earlier-campaign = An earlier campaign
no-campaigns = No campaigns yet
no-campaigns-advice = A campaign makes a link for each place where you share a page, and shows which of them brought clicks, sign-ups and sales.
campaign-clicks =
    { $count ->
        [one] 1 click
       *[other] { $number } clicks
    }
campaign-name = Name
campaign-utm = UTM campaign
campaign-utm-hint = Made from the name, if left empty.
campaign-rename-hint = The links keep their UTM values and their titles.
campaign-url = Destination of further channels
campaign-url-hint = Existing links stay as they are. To change them, select them in the list of links and choose Replace.
campaign-tracking-hint = A change applies to all of the campaign's links.
tracks-conversions = Tracks conversions
campaign-has-no-links = This campaign has no links
campaign-has-no-links-advice = Add channels, or select links in the list of links and choose Campaign.
add-channels = Add channels
add-channels-intro = Each gets a link to { $url }
make-links = Make links
channels-added =
    { $count ->
        [0] The campaign is made.
        [one] 1 link is ready to share.
       *[other] { $count } links are ready to share.
    }
channels-own = Used before
channels-mail = Mail and messages
channels-western = Social networks
channels-chinese = Chinese networks
channels-print = Print
channels-other = Another channel
channels-other-hint = Only the source is needed. Content tells apart two posters, say. The workspace remembers these.
channel-add-another = Add another
copy-all = Copy all
all-qr-codes = All QR codes
remove-from-campaign = Take { $name } out of the campaign
conversions-set-up = Set up conversions
set-up-links = 1. Turn on tracking
set-up-links-intro = Tick “Track conversions” for a link or a campaign. People who follow it then arrive with a click id, duan_id, in the URL.
tracking-default-is-on = New links and campaigns track conversions, unless you untick that.
tracking-default-is-off = New links and campaigns track conversions only if you tick that.
tracking-default-start = Track by default
tracking-default-stop = Stop tracking by default
set-up-script = 2. Keep the click id on your site
set-up-script-intro = Put this on each page that your links lead to. It keeps the id in your site's own storage for 90 days, and sets no cookie.
set-up-events = 3. Report what happens
set-up-browser = From the browser
set-up-browser-intro = Put this on a page such as “Thank you”, or call duan.track("sign-up") from your own code. It counts once for each click, and takes no amount.
set-up-server = From your server, with an amount
set-up-server-field = Add this field to your form, and the script fills it with the id. Your own code gets the id from duan.clickId().
set-up-server-call = Then send it with a key. The amount is in cents or the like, and negative for a refund. Each external_id counts once, however often you send it.
set-up-arrivals = 4. See it arrive
set-up-waiting = Waiting for the first event. Open one of your tracked links in a browser, and go through your site.
split-test = A/B test
no-test = No test is running
test-set-up = Set up a test
test-needs-split = Split this link between two or more pages and track its conversions, and you will see here which page does better.
test-needs-tracking = This link splits its visitors. Track its conversions, and you will see here which side does better.
test-winner = { $side } wins
test-winner-explained = Its visitors convert more often, by more than chance would explain.
test-too-early = Too early to tell
test-too-early-explained = Any difference so far could be chance. Let the test run on.
test-undecided = Ended without a winner
test-undecided-explained = Any difference could have been chance.
test-began = Began { $date }
test-ended = Ended { $date } with { $side }
test-ended-by-edit = Ended { $date } by an edit
test-no-visitors = No visitors yet
test-counts = { $converted } of { $visitors } visitors
test-interval = Likely between { $low } and { $high }
test-method = Look as often as you like: equal sides get a winner in at most 1 test of 20. Each visitor counts once. Changing a side or a weight begins a new test.
test-end = End test with { $side }
test-end-warning = The split ends, and its visitors all go to { $url }. The result stays on this page.
test-was-ended = The test has ended.
weekly-summary = Weekly summary
weekly-is-on = You get a weekly summary
weekly-intro = A mail to you each Monday, with last week's clicks, conversions and top links in this workspace.
weekly-start = Mail it to me
weekly-stop = Stop the summary
weekly-stopped = You will get no more of these mails. The workspace's settings can start them again.

## The audit log

audit-signed-in = Signed in
audit-sign-in-failed = Failed to sign in
audit-user-invited = Invited
audit-invitation-revoked = Revoked an invitation
audit-user-added = Added a user
audit-role-changed = Changed a role
audit-user-suspended = Suspended
audit-user-reinstated = Reinstated
audit-user-deleted = Deleted a user
audit-links-handed-over = Handed links over
audit-reset-issued = Made a password link
audit-password-changed = Changed a password
audit-provider-linked = Linked the provider
audit-provider-unlinked = Unlinked the provider
audit-two-factor-on = Turned two-factor on
audit-two-factor-off = Turned two-factor off
audit-recovery-codes = Renewed recovery codes
audit-key-created = Created a key
audit-key-revoked = Revoked a key
audit-workspace-created = Created a workspace
audit-workspace-renamed = Renamed a workspace
audit-workspace-deleted = Deleted a workspace
audit-member-set = Gave a member a role
audit-member-removed = Removed a member
audit-domain-added = Added a domain
audit-domain-changed = Changed a domain
audit-domain-removed = Removed a domain
audit-policy-changed = Changed the policy
audit-link-disabled = Disabled
audit-link-enabled = Enabled
audit-report-closed = Closed a report
audit-links-moved = Moved links
audit-with-links = With their links
audit-on-request = On request
audit-reset-link = Password link
audit-recovery-code = Recovery code
audit-command-line = Command line
audit-set-up-link = Set-up link
audit-invitation = By invitation
audit-sign-up = Signed up
audit-sign-up-closed = Closed
audit-sign-up-open = Open
audit-not-set = Not set

## Workspaces

workspace = Workspace
workspaces = Workspaces
workspace-own = Personal
switch-workspace = Switch workspace
manage-workspaces = Workspaces and teams…
workspaces-intro = A workspace holds links and their statistics. Create one to share it with a team.
workspace-new-name = Name of a new workspace
create-workspace = Create workspace
workspace-name = Name
rename = Rename
members = Members
roles-intro = Viewers read. Editors also make, change and delete links. Owners also manage members and move links out.
role-viewer = Viewer
role-editor = Editor
role-owner = Owner
role-of = Role of { $email }
remove-member-warning = They lose access, and their keys to this workspace. Their links stay.
invite = Invite
invite-only-users = Only people who have an account here can accept. An admin can make one for others.
invitees-refused =
    { $count ->
        [one] The link for { $emails } does not work yet: they have no account, and only an admin's invitation gives them one. Ask an admin to invite them first.
       *[other] The links for { $emails } do not work yet: they have no accounts, and only an admin's invitation gives them one. Ask an admin to invite them first.
    }
invited-until = Invited, until { $date }
leave-workspace = Leave the workspace
leave-warning = You lose access, and your keys to it. The links stay.
delete-workspace = Delete the workspace
delete-workspace-warning = It must have no links. All members lose it, and the slugs of its deleted links can never be used again.

## The admin area

admin = Admin
overview = Overview
users = Users
all-links = All links
reports = Reports
domains = Domains
policy = Policy
audit-log = Audit log
storage = Database
service = Service
version = Version
journal-backlog = Clicks waiting
dropped-clicks = Clicks dropped
code-space = Code space
code-space-used = { $percent }% of the codes with { $length } characters are used. After that they grow by one.
mail = Mail
redis-up = In use. Redirects on all nodes in the last minute: { $number }
redis-away = It does not answer, and the service goes on without it
mail-off = Off. Set --smtp-url to have invitations and password links mailed.
locations = Visitors' locations
locations-setting = Countries come from the built-in table. For cities, set --geoip to an .mmdb file, such as DB-IP City Lite or GeoLite2 City.
locations-file-unusable = The file in --geoip cannot be used: { $cause }
alerts = Needs attention
https-auto = Duan gets and renews its own certificates.
https-files = With the certificate in --tls-cert.
https-proxy = By a proxy in front.
https-off = Off. With a public domain, --tls auto turns it on.
regular-backups = Regular backups
backups-off = Off. Set --backup-dir to turn them on.
outbound = Requests to other hosts
outbound-setting-off = Off. Webhooks, link checks and fetching titles need --outbound.
outbound-setting-public = On. A private network must be listed in --outbound-allow.
provider = Sign-in provider
this-request = How Duan sees you
address = IP address
scheme = Scheme
headers-ignored = Duan is ignoring { $headers }, so all visitors may look like one. Have your proxy set X-Forwarded-For, and name it in --trusted-proxies.
public-url-not-https = You came by https, but --public-url starts with http. Links and cookies are the less safe for it.
public-url-local = Short links open only on this computer. Start Duan with --lan to use them on your own network, or with --public-url to use your domain.
host-differs = This request names the host { $host }, while links start with { $url }. Check --public-url, and that your proxy passes the Host header on.
unknown-slugs = Unknown slugs
unknown-slugs-intro = The most visited that no link has. One may be a misprint that is worth a link of its own.
unknown-slugs-none = Nobody has asked for a slug that no link has.
visits =
    { $count ->
        [one] 1 visit
       *[other] { $number } visits
    }
make-link = Make a link
role-user = User
role-admin = Admin
unverified = Email not verified
suspended = Suspended
never-signed-in = Never signed in
issue-reset = Make a link for a new password
their-links = Their links
suspend = Suspend
suspend-warning = They are signed out and their keys are deleted at once. Their links go on working.
reinstate = Lift the suspension
two-factor-remove = Turn off two-factor sign-in
two-factor-remove-warning = Their password alone will let them in. Make sure that it is they who ask.
hand-over = Hand links over
hand-over-warning = Their personal links go to another user, with the statistics. So do the teams that have no other owner.
heir = Email of the new owner
disable-their-links = Disable all their links
disable-their-links-warning = Every link that they made stops working, in teams too. Each can only be enabled again by itself.
delete-user = Delete the user
delete-user-warning = This cannot be undone. Their links in teams stay, and you become the owner of a team that has no other.
with-links = Delete their personal links too
with-links-hint = To keep them working, hand them over first.
disable = Disable
disable-hint = The owner sees the reason and cannot undo this. Visitors see only that the link is disabled.
enable = Enable again
reports-intro = Anyone can send one.
show-closed = Show closed reports
show-open = Show open reports
no-reports = There are no reports here.
dismiss = Dismiss
dismissed = Dismissed
reason-for-owner = Reason, which the link's owner sees
block-host = Block { $host }
block-host-warning = This link is disabled, and every other to { $host } or its subdomains stops working until you take it off the list in the policy.
host-blocked = Host blocked
new-domain = New domain
new-domain-hint = Such as go.example.com. The next step shows the DNS records to set.
add-domain = Add domain
domain-added = The domain is added. Next, point it at this server.
domain-checked = Checked just now.
domain-settings = Settings
check-again = Check again
domain-works = Works
domain-not-ready = Not ready
domain-reach = Connection
reach-here = It reaches this server.
reach-untrusted = It reaches this server, but the proxy in front has no valid certificate for it. An admin must have the proxy get one.
reach-elsewhere = It points at { $found }, where another site answers. Set the records below, and delete its other A and AAAA records.
reach-no-answer = It points at { $found }, where this server gets no answer. Check the records below, and any firewall.
reach-no-record = It has no record in DNS yet. A new one can take from a few minutes to an hour to be seen.
reach-dns-failed = It could not be looked up, because the name server did not answer.
reach-not-checked = Not checked, because this server may not send requests to it. Open it in your browser to try it.
certificate = Certificate
certificate-valid = From { $issuer }, valid until { $time }.
certificate-ended = It ended on { $time }.
certificate-not-in-file = This server's certificate does not name this domain. An admin must get one that does.
certificate-none = There is none yet.
certificate-ordering = It is being ordered, which takes up to a minute.
certificate-order-failed = The last order failed: { $cause }
certificate-next-attempt = The next attempt is on { $time }. “Check again” brings it forward.
certificate-renewal = It renews by itself on { $time }.
dns-records = DNS records
domain-in-dns = DNS records and certificates spell it { $host }.
dns-type = Type
dns-name = Name
dns-value = Value
dns-alias-intro = For a subdomain, such as go.example.com, set this record at your DNS provider:
dns-ips-intro-bare = A bare domain, such as example.com, cannot have a CNAME. Set these instead:
dns-ips-intro = These records should hold this server's public IP addresses:
dns-ips-unknown-bare = A bare domain, such as example.com, cannot have a CNAME. Give it an A record with this server's public IP address.
dns-ips-unknown = Give it an A record with this server's public IP address, and an AAAA record if the server has IPv6.
own-domains-intro = Put this workspace's short links on a domain of your own. No other workspace can use it.
own-domains-to-admin = Add a domain in the admin area
own-domains-by-admins = Only an admin can add domains here.
own-domain-next = Next
own-domain-prove = Prove that { $host } is yours
own-domain-prove-intro = Set this record at your DNS provider. It stays the same, so you can come back later, and you can delete it once the domain is added.
own-domain-verify = Verify and add
workspace-domains = Owners may add their own domains
workspace-domains-hint = They prove each by a DNS record, and it is open only to their workspace.
default-domain = Default
open-to-all = Open to all workspaces
open-to-some =
    { $count ->
        [one] Open to 1 workspace
       *[other] Open to { $count } workspaces
    }
home-page = Home page
home-page-hint = Where the bare domain leads. Without one, to the dashboard.
not-found-address = Destination for unknown slugs
not-found-address-hint = Without one, visitors are told that there is no such link.
apple-file = App association for iOS
android-file = App association for Android
only-chosen = Only chosen workspaces may make links here
find-workspace = Find a workspace by its name or owner
more-workspaces = There are more than fit here. Ticks stay while you search.
only-chosen-hint = Links that exist go on working.
remove-domain = Remove the domain
remove-domain-warning = Only a domain that has never had a link can be removed.
accounts = Accounts
who-gets-accounts = Who gets an account
sign-up-by-admins = Closed: only those whom an admin invites
sign-up-by-owners = By invitation, also of a workspace's owner
sign-up-open = Open: anyone may sign up
sign-up-hint = Email addresses are verified by mail.
sign-up-hint-no-mail = Without --smtp-url, email addresses are not verified.
mail-domains = Mail domains
mail-domains-hint = One on each line. If there are any, other email addresses need an admin's invitation.
require-two-factor = Require two-factor sign-in
require-two-factor-hint = Everyone, you too, must set it up before their next page. API keys go on working.
provider-sign-up = Accounts for everyone at the provider
provider-sign-up-hint = Made at their first sign-in. Tick this only if the provider is your own.
destinations = Destinations
blocked-hosts = Blocked hosts
blocked-hosts-hint = One on each line, subdomains included. Links that exist stop working too.
allowed-hosts = Allowed hosts
allowed-hosts-hint = If there are any, links to all other hosts stop working, also those that exist.
schemes = Allowed schemes
schemes-hint = For new destinations. Add an app's own, such as zoommtg.
limits = Limits for each user
limits-intro = An empty field means no limit. Admins may make any number of links.
max-links = Links in all
links-per-hour = New links an hour
api-calls-per-minute = API calls a minute
reported-destinations = When it was reported, { $link } could lead to:

## Importing and exporting

import = Import links
export-as = Export as { $format }
import-intro = Bring a sheet of your own, a list of URLs, or an export of YOURLS, Bitly, Shlink, Kutt, Dub, Sink, Chhoto, Polr, golink, Rebrandly, Short.io or Duan. Redirect lists of Netlify, Apache and nginx work too, as do JSON maps of slugs to URLs and phpMyAdmin's JSON.
import-promise = First you see what will happen to every row. Links that are already here change only if you choose to update them, so you can mend a file and upload it again.
import-file = File
import-file-hint = CSV, xlsx, JSON, SQL or text, also in gzip, of up to { $limit } MiB.
import-preview = Upload and preview
import-checking = Checking the file…
import-running = Importing…
import-rows-done = { $done } of { $total } rows
import-goes-on = It goes on if you leave this page.
import-stop = Stop
import-lapsed = The server no longer has this file. What went in stays; upload the file again for the rest.
import-preview-lapsed = The server no longer has this file, because it was restarted or the preview waited too long. Nothing was imported. Upload the file again.
import-outdated = The page that you were on showed an older preview, so nothing was done. This is the latest one.
import-another = Import a file
import-now = Import now
import-check-again = Check again
import-would = Preview: nothing is stored yet
import-did = What was imported
import-source = Source
import-sheet = A sheet or list
import-redirects = A list of redirects
import-new = New links
import-updated = Updated
import-unchanged = Already here
import-failed = Failed rows
import-history = Logged clicks
import-sheets = Read from
import-ignored-sheets = Not read
import-ignored-columns = Not carried over
import-other-hosts = Other domains
import-other-hosts-go = { $hosts }: not on this server, so the slugs go to { $domain }
import-and-more = { $names } and { $number } more
import-incomplete = This file has { $has } of { $total } links. Export the rest too, and import it afterwards.
import-incomplete-unknown = This file is one page of a longer list. Export the other pages too, and import them afterwards.
import-differ =
    { $count ->
        [one] 1 row differs from a link that is here. That link stays as it is, unless you update it.
       *[other] { $number } rows differ from links that are here. Those links stay as they are, unless you update them.
    }
import-update-them =
    { $count ->
        [one] Update it
       *[other] Update them
    }
import-only-update = A file with slugs and no destinations can still change links that are here.
import-update-links = Update existing links
import-updating = Rows update the links that have their slugs. Only the file's columns change, and each link's history keeps the old values.
import-do-not-update = Do not update
import-rows = Rows
import-download-failed = Download failed rows
import-download-hint = Mend the failed rows in the downloaded file, and import that.
import-rows-missing = The list of all rows could not be stored, so only failures and notes are shown. The numbers above are complete.
import-row-range = { $first }–{ $last } of { $total }
import-row-pages = Pages of rows
import-row-groups = Groups of rows
import-group-failed = Failed
import-group-noted = With notes
import-group-differing = With differences
import-group-other = Others
import-row-heading = Row
import-outcome = Outcome
import-will-create = New
import-will-update = Will update
import-will-fail = Will fail
import-did-create = Created
import-did-update = Updated
import-did-fail = Failed
import-skipped = Skipped
import-expiry-past = Already past
import-created-at = created { $time }
import-will-change = Will change
import-did-change = Changed
import-not-changed = Differs in the file, and is not applied
import-notes = Notes
import-row = Row { $row }
import-sheet-row = { $sheet }, row { $row }
import-more = These are the first { $count }.
import-new-code = Gets a new code
import-column-heading = What the columns hold
import-columns-used = { $used } of { $total } in use
import-column = Column { $number }
import-ignore = Ignore
import-choose = Choose…
import-needs-choice = Needs your choice
import-sheet-label = Sheet or table
import-reading = Encoding, delimiter and dates
import-detect = Detect
import-encoding-label = Encoding
import-delimiter-label = Delimiter
import-comma = Comma
import-semicolon = Semicolon
import-tab = Tab
import-order-label = Date order
import-day-first = Day first: 31/01/2030
import-month-first = Month first: 01/31/2030
import-zone-hint = For times that name none. Unless you choose, it is yours for a sheet of your own, and UTC for an export.
import-domain-hint = For links whose own domain is not on this server.
field-short-url = Short link
field-custom-url = Custom short link
field-has-password = Has a password
field-banned = Banned by an admin
field-closed = Switched off
field-enabled = Switched on
field-status = Status, such as active or disabled
field-redirect-status = Redirect code, such as 301
field-expired-url = Destination after expiry
field-ios-url = Destination on iOS
field-android-url = Destination on Android
field-desktop-url = Destination on computers
field-country-urls = Destinations by country (JSON)
field-card-description = Preview card's description
field-card-image = Preview card's picture
field-settings = Duan's settings
external-id = External ID
flagged = Flagged on import
disabled-awaits-password = This link had a password where it was imported from. It is disabled until you edit it to set a password, or to remove it.
stats-imported-clicks = { $clicks } clicks were imported without dates. They count in the totals of all time, and are on no day of the chart.
stats-imported = { $clicks } clicks and { $bots } bot visits were imported without dates. They count in the totals of all time, and are on no day of the chart.

## Webhooks, link checks and the YOURLS API

webhooks = Webhooks
webhooks-intro = Have another system told when a link is created, changed, expired, deleted or clicked.
webhook-url = URL that receives them
webhook-events = Events
add-webhook = Add webhook
webhook-secret-shown-once = Messages are signed with this secret, as Standard Webhooks specifies. Copy it now: it is shown only once.
webhook-test = Send a test
webhook-test-arrived = The test arrived: { $result }.
webhook-test-failed = The test did not arrive: { $result }.
remove-webhook-warning = Nothing more is sent to it, not even what still waits.
deliveries = Deliveries
no-deliveries = Nothing has been sent yet.
delivery-arrived = Delivered
delivery-waits = Due { $time }
delivery-failed = Given up
delivery-attempts = Attempts: { $count }
delivery-clicks = Clicks: { $count }
request-timed-out = no answer in time
request-no-connection = no connection
request-invalid-answer = no valid answer
request-redirect-loop = it redirects in a loop
request-wrong-type = it is of another type
request-not-allowed = an admin must allow requests to this URL
request-pruned = pruned before they could be sent
kept-webhook = Webhook to { $address }
kept-shared-link = Shared statistics of /{ $slug }
kept-shared-tag = Shared statistics of the tag { $tag }
kept-shared-campaign = Shared report on the campaign { $name }
kept-shared-workspace = Shared report on the whole workspace
will-pause = These will pause until an owner keeps them:
will-pause-more = and { $count } more
paused = Paused
paused-notice = { $workspace }: webhooks or shared statistics are paused, because the member who kept them may no longer do so, or a receiver is gone.
paused-review = Keep or delete them
paused-title = Paused webhooks and shared statistics
paused-intro = These send and show nothing, and a webhook's events wait. Keep one only if its receiver, or everyone who knows its URL, should still see this workspace's data. You then become its keeper.
paused-kept-by = Was kept by { $email }
paused-kept-by-deleted = Was kept by a user who has been deleted
paused-gone = Its receiver answered 410, which asks for no more messages
paused-keep = Keep
paused-share-delete-warning = The URL will never work again. The statistics stay.
nothing-paused = Nothing is paused.
event-created = Link created
event-changed = Link changed
event-expired = Link expired
event-deleted = Link deleted
event-clicks = Clicks, in batches
event-conversion = Conversion or refund
event-test = Test
audit-webhook-added = Added a webhook
audit-webhook-removed = Removed a webhook
audit-webhook-resumed = Resumed a webhook
link-checks = Link checks
link-checks-are-on = Link checks are on
link-checks-are-off = Link checks are off
link-checks-intro = The server requests each destination once a week, and marks a link as broken after three failures in a row.
link-checks-start = Start checking
link-checks-stop = Stop checking
any-health = Broken or not
broken = Broken
yourls-api = YOURLS API
yourls-intro = Programs written for YOURLS work with { $address }. An API key serves as their signature. Timed signatures, and scripts that keep their old signature, need a token.
yourls-token = Signature token
yourls-token-hint = Your old one from YOURLS, or empty for a new one. It replaces any other, and acts in the current workspace.
yourls-set-token = Set token
yourls-token-set = You have a token for the workspace “{ $workspace }”.
yourls-token-warning = Programs that use it stop working.
yourls-urls-unique = In “{ $workspace }”, a client cannot make a second link to the same URL.
yourls-urls-repeat = In “{ $workspace }”, a client gets a new link each time, also for the same URL.
yourls-allow-repeats = Allow several links
yourls-refuse-repeats = Allow only one link
yourls-token-shown-once = This is your YOURLS token. Copy it now: it is shown only once.
