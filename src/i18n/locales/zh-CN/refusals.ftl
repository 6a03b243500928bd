## Any request

not-found = 这里没有你要找的内容，它可能已被删除。
database-unavailable = 数据库暂时没有响应，请稍后再试。
database-disk-full = 服务器的磁盘已满或发生故障，无法保存。请服务器管理员腾出空间。
database-locked = 数据库正被其他操作锁定，请稍后再试。
database-read-only = 数据库处于只读状态，无法保存。请服务器管理员恢复写入权限。
internal-fault = 服务器出错了，原因已写入日志。
rate-limited = 尝试次数过多，请在 { $seconds } 秒后再试。
cross-site-post = 这个表单来自其他网站，因此未做任何更改。请在本站打开页面后重试。
body-too-large = 请求超过了 { $limit } 的上限，请减少每次发送的内容。
body-cut-off = 请求不完整，请重新发送。
form-still-running = 这份表单已经提交，尚未处理完。再次提交前，请先确认它是否已生效。
form-of-another-user = 未做任何更改：这份表单是用另一个账号填写的。请登录那个账号后再提交。
login-ended-unkept = 登录已失效，未做任何更改。请登录后重新操作。
login-ended = 登录已失效，尚未做任何更改。请重新登录，你填写的内容已保留。
form-unreadable = 无法读取表单，请刷新页面后重试。
text-too-long = 内容太长，最多 { $limit } 个字符。
text-control = 请删除控制字符 { $character }。
not-a-choice = 请从以下选项中选择：{ $choices }。
number-range = 请输入 { $min } 到 { $max } 之间的整数。
number-format = 请填写整数，只用数字。
server-busy = 服务器此刻太忙，请稍后再试。
admins-only = 只有管理员可以执行此操作。

## The API

key-missing = 请在请求头“Authorization: Bearer KEY”中提供 API 密钥。
key-unknown = API 密钥有误或已作废，请在“设置”中新建一个。
no-such-call = API 中没有这个调用，完整列表见 /api/v1/openapi.json。
method-not-allowed = 此路径不支持该方法，可用方法见 Allow 响应头。
not-json = 请求体不是有效的 JSON：{ $cause }。
not-an-object = 请发送 JSON 对象。
field-unknown = 没有这个字段，请检查拼写或将其删去。
field-missing = 此字段为必填项。
field-type = 类型不对，应为 { $expected }。
given-twice = 此参数只能出现一次。
time-format = 请使用带时区偏移的 RFC 3339 格式，年份在 1970 到 9998 之间，例如 2030-01-31T18:00:00Z。
key-expired = 这个 API 密钥已过期。请在“设置”里新建一个。
key-confined = 这个密钥只能访问所属工作区的链接。请改用拥有完全权限的密钥。
idempotency-key-length = 键的长度应为 1 到 { $limit } 个字符。
idempotency-key-reused = 这个键在一天之内已用于另一个请求。请换一个新键。
filter-empty = 这个筛选条件是空的。请填写，或去掉它。
filter-missing = 请给出筛选条件，或用 all=true 表示全部链接。
upsert-key-missing = 请提供 slug 或 external_id，用来查找链接。
upsert-removes-alias = “{ $alias }”是“{ $slug }”的别名，而这个列表会移除它。请用“{ $slug }”指明这个链接。
upsert-several = 有多个链接使用这个 external_id。请用 slug 指明其中一个。
upsert-other-domain = 使用这个 external_id 的链接是 { $short_url }，而链接的域名不能更改。
link-unknown = 这个工作区没有链接“{ $link }”。
page-too-large = 这一页过大。请减少每页的条数。
one-link-only = 这一项每次只能修改一个链接。
outbound-off = 本服务器不向其他主机发送请求。请联系管理员开启。
outbound-refuses = 本服务器不能向这个网址发送请求。请改用公网网址，或联系管理员放行。

## Destinations

url-empty = 请输入链接要跳转到的网址。
url-not-an-address = 这不是完整的网址。请输入类似 https://example.com/page 的地址。
url-mail-address = 这看起来是邮箱地址。若要链接到它，请在前面加上 mailto:。
url-bad-host = 主机名缺失或无效，请检查是否有空格或多余字符。
url-bad-port = 端口必须是不大于 65535 的数字。
url-scheme = 不允许以 { $scheme }: 开头的网址。请使用：{ $allowed }。
url-credentials = 网址中含有用户名或密码，所有访客都会看到。请删除 @ 之前的部分。
url-too-long = 网址超过了 { $limit } KiB 的上限。
url-loop = 这个网址会绕回本链接，或经过的短链接太多。请使用最终的目标网址。
url-with-text = 网址前后带有其他文字，请只保留网址。如果这些文字是网址的一部分，请把空格写成 %20。
url-pasted-twice = 这里有两个网址，或开头的 http 重复了，请只保留一个。如果第二个是第一个的一部分，请把空格写成 %20。
url-scheme-dangerous = 以 { $scheme }: 开头的网址可能危害访问者，一律不允许。
url-not-web = 这个网址必须以 http 或 https 开头。
url-blocked = 本服务器不允许链接到 { $host }。如有需要，请联系管理员。

## Links

slug-empty = 链接必须有后缀，请输入。
slug-character = 后缀不能包含 { $character }。请使用文字、数字、表情符号以及 - _ . /。
slug-segments = “/”只能放在两段文字之间：不能位于首尾、连续出现，也不能隔出单独的“.”或“..”。
slug-final-dot = 后缀不能以“.”结尾，聊天软件会把它当作句号。
slug-reserved = 这个路径由 Duan 自己使用，请换一个后缀。
slug-taken = “{ $slug }”已被占用（不区分大小写），请换一个后缀。
tag-reports-differ = 两个标签都有已分享的报告，且设置不同。请先停止分享其中一个，再合并标签。
tag-comma = 标签不能包含逗号，请把“{ $tag }”拆成多个。
too-many-tags = 一个链接最多有 { $limit } 个标签。
selection-changed = 未做任何更改：所选链接中有的已被移动或删除。请刷新列表后重新选择。
changed-since-listed = “{ $slug }”在你查看列表之后被修改过，因此保持原样。
channel-newsletter = 邮件简报
channel-email = 电子邮件
channel-sms = 短信
channel-linkedin = 领英
channel-wechat = 微信
channel-weibo = 微博
channel-douyin = 抖音
channel-xiaohongshu = 小红书
channel-bilibili = 哔哩哔哩
channel-zhihu = 知乎
channel-poster = 海报
channel-flyer = 传单
channel-packaging = 包装
channel-unnamed = 其他链接（{ $link }）
campaign-unknown = 此工作区没有这个活动。
campaign-full = 一个活动最多可以有 { $limit } 个链接（含回收站中的链接）。
campaign-needs-web-url = 活动需要一个网页，其网址须以 http 或 https 开头。
channels-missing = 请至少选择一个渠道。
channel-repeated = 活动中已有渠道“{ $name }”。若要区分两者，请为其中一个填写内容，例如投放位置。
currency-unknown = “{ $value }”不是 ISO 4217 货币代码（如 EUR、USD、CNY）。
currency-missing = 金额需要指定货币，例如 CNY。
amount-missing = 指定货币时需要提供金额。
amount-format = 金额必须是以最小货币单位表示的整数：19.99 元写作 1999。
click-id-invalid = 此点击 ID 不是本站签发的。请原样发送完整的 duan_id 值。
click-id-elsewhere = 此点击 ID 的链接属于其他工作区，或已被删除。
click-id-erased = 此点击 ID 的链接在点击之后清除了统计数据。
click-id-too-old = 该事件距点击已超过 { $days } 天。
conversion-in-future = 该时间在未来。
conversion-before-click = 该时间早于点击时间 { $time }。
too-many-events = 浏览器最多可为一次点击报告 { $limit } 个不同的事件。
browser-event-format = 请发送只含 click_id 和 event 的 JSON。金额只能由服务器通过 /api/v1/conversions 报告。
test-missing = 此链接没有进行 A/B 测试。测试需要至少两个分流目标，并开启转化跟踪。
test-side-unknown = 此网址不是测试中的任何一方。
one-subject-only = tag、campaign 和 links 只能提供其中一个。
links-list-format = 请提供最多 { $limit } 个链接的 ID，以逗号分隔。
comparison-not-shareable = 若要分享对比结果，请先将这些链接加入一个活动。
report-ended = 此报告已到期。请向发送者索取新的报告。
report-not-shared = 这些统计尚未共享，或已停止共享。
report-end-in-the-past = 该时间已过。如要立即停止报告，请将它作废。
link-left-campaign = 这个链接已不在此活动中。
campaign-name-taken = 已有同名活动。请向该活动添加渠道，或换一个名称。
report-password-wrong = 密码错误。
report-changed-meanwhile = 有人刚刚修改了此报告。没有保存任何内容，请重试。
logo-must-be-upload = 标志必须是上传的图片。
summary-needs-mail = 此服务器不发送邮件。管理员可以进行配置。
summary-clicks = 点击：{ $count }（前一周：{ $previous }）
summary-visitors = 访客：{ $count }（前一周：{ $previous }）
summary-conversions = 转化：{ $count }（前一周：{ $previous }）
summary-revenue = 收入：{ $amount }（前一周：{ $previous }）
summary-top-links = 点击最多的链接：
mail-summary-subject = { $name } 的上周摘要
mail-summary =
    { $name }，{ $from } 至 { $to }

    { $figures }

    完整统计：{ $url }

    停止接收此邮件：{ $stop }
selection-empty = 没有选中任何链接。
too-many-jobs = 此工作区已有 { $limit } 项批量更改正在进行，请等待其中一项结束。
job-done-already = 此操作已经执行过了。
job-cannot-be-undone = 此更改无法撤销、已被撤销或尚未结束。
selection-too-large = 这些链接的网址合计超过 { $limit } MiB。请每次少选一些。
too-many-links = 一次最多处理 { $limit } 个链接。
too-many-words = 最多搜索 { $limit } 个词。
expiry-in-the-past = 这个时间已经过去，请选择将来的时间。
date-invalid = 请输入日期和时间，例如 2030-01-31 18:00。
cursor-invalid = 这不是同一排序下的“next”值，请从第一页开始。
qr-too-long = 这个短链接对这样的二维码来说太长了。请降低纠错等级并去掉徽标，或改用更短的后缀。
slug-and-code = 自定义后缀和自动生成的短码只能二选一。
code-not-random = 难以猜测的短码只能随机生成，请不要指定其他策略。
code-hash-alphabet = 本服务的字符表太小，无法生成哈希短码，请选择 sequence 或 random。
code-hash-length = 哈希短码固定为 { $length } 个字符，请不要指定长度，或改用其他策略。
too-many-workspaces = 每人最多只能加入 { $limit } 个工作区。
too-many-entries = 最多只能有 { $limit } 项。
starts-after-expiry = 链接会在生效之前过期。请调整其中一个时间。
slug-forwarded = “{ $slug }”之下的所有路径都属于该链接。请换一个后缀。
forward-path-impossible = 无法转发此后缀之下的路径：它们由 Duan 保留，或后缀超过 { $limit } 段。
forward-path-blocked = 后缀“{ $slug }”位于此后缀之下，因此无法转发路径。
rule-without-condition = 规则至少需要一个条件。
country-format = “{ $value }”不是两个字母的 ISO 国家或地区代码，例如 CN、GB 或 US。
language-format = “{ $value }”不是语言代码，例如 zh 或 pt-BR。
split-weightless = 至少要有一个权重大于 0。
image-too-large = 图片超过了 { $limit } MiB 的上限。
image-too-many-pixels = 图片的宽和高最多为 { $limit } 像素。
image-unreadable = 这不是完整的 PNG、JPEG 或 WebP 图片。
image-unknown = 找不到这个上传的文件。请重新上传图片。
link-password-wrong = 密码不正确。
link-disabled = 管理员已停用“{ $slug }”，无法修改。原因：{ $reason }
slug-trashed = “{ $slug }”属于回收站中的一个链接。请还原该链接，或将它永久删除以释放后缀。
link-trashed = “{ $slug }”在回收站中。请先还原，或将它永久删除。
duplicate-awaits-password = 此链接导入时没有带密码。请先设置密码，再创建副本。
replaced-changed-since = “{ $slug }”的目标网址之后又被修改过，因此保持不变。
not-a-user-id = 这不是用户的 ID。
over-quota = 你最多只能有 { $limit } 个链接（含回收站中的）。请永久删除一些，或联系管理员。
over-hourly-quota = 每小时最多创建 { $limit } 个链接。请在 { $minutes } 分钟后再试。
domain-closed =
    { $count ->
        [0] 这个工作区没有可用的域名。请联系管理员。
       *[other] 这个工作区只能使用这些域名：{ $open }。
    }
domain-closed-there = 那个工作区不能使用 { $host }。管理员可以在该域名的页面上向它开放。
too-many-slugs = 一个链接最多保留 { $limit } 个旧后缀和别名。请先移除一些。

## Accounts

email-invalid = 请输入邮箱地址，例如 name@example.com。
email-taken = { $email } 已有账户。
password-length = 密码长度须为 { $min } 到 { $max } 个字符。
password-wrong = 当前密码不正确。
sign-in-failed = 邮箱或密码不正确。
setup-link-spent = 这个初始化链接有误或已被使用。如已有账户，请登录；否则请重启服务以获取新链接。
time-zone-unknown = 没有这个时区，请使用类似 Asia/Shanghai 的名称。
account-suspended = 这个账号已被停用。请联系管理员。
sign-in-lapsed = 这次登录已超时，或是在另一个浏览器里开始的。请重新登录。
code-wrong = 验证码不对。请确认设备时间准确，或使用恢复码。
code-used = 这个验证码已经用过。请等待下一个。
two-factor-already-on = 两步验证已经开启。
sign-up-closed = 本服务器只为管理员邀请的人创建账号。
email-outside-domains = 请使用这些域名下的邮箱：{ $domains }。
mail-domains-need-mail = 邮箱域名限制只适用于已验证的邮箱，而本服务器不发送邮件，无法验证。可以改由管理员邀请。
mail-failed = 邮件发送失败。请检查地址，或稍后再试。
invitation-spent = 这个邀请有误、已被使用或已过期。请索取新的邀请。
invitation-for-another = 这个邀请是发给 { $email } 的。请退出登录后重新打开。
reset-spent = 这个链接有误、已被使用或已过期。请索取新的链接。
reset-needs-admin = 本服务器不发送邮件。请向管理员索取重设密码的链接。
provider-refused = 身份提供方没有让你登录。
provider-failed = 无法连接身份提供方，或其应答无效。原因见服务器日志。
provider-email-unverified = 登录提供方未验证你的邮箱，因此无法匹配账号。如果你已有账号，请用密码登录，再到设置中关联登录提供方；否则请联系管理员。
provider-email-missing = 登录提供方未提供你的邮箱。如果你已有账号，请用密码登录，再到设置中关联登录提供方；否则请联系管理员。
provider-identity-taken = 该身份已关联到其他账号，或你的账号已关联了一个身份。
provider-is-only-way-in = 你的账号没有密码，解除关联后将无法登录。
provider-cannot-link = 账号 { $email } 已关联另一个身份，或其邮箱从未验证。请用密码登录，或向管理员索取重设密码的链接。
email-reserved = 管理员已邀请这个邮箱。请使用那份邀请里的链接。
invitee-needs-account = 这个邮箱在这里没有账号，只有管理员才能邀请。
token-format = 令牌由 { $min } 到 { $max } 个英文字母和数字组成。
token-taken = 这个令牌不能使用。留空即可生成新的。
password-not-enough = 启用两步验证后只凭密码不够。请用 API 密钥作为签名。

## Statistics

period-and-range = 请指定 period，或指定 from 和 to，不能同时使用。
range-backwards = 结束时间早于开始时间。
bound-format = 请输入日期（如 2030-01-31）或带时区偏移的时间（如 2030-01-31T18:00:00Z）。
too-many-points = 该范围超过了 { $limit } 个区间，请选择更长的区间或更短的范围。
demo-needs-empty-workspace = 该用户已有链接。演示数据不能与真实点击混在一起，请使用新用户。

## QR codes

qr-inverted = 二维码必须比背景更深，否则很多扫码器无法识别。
qr-unreadable = 生成的二维码无法识别。请提高对比度，或换一个徽标。
colour-format = 请填写颜色，例如 #1b1c22。
caption-no-font = 服务器上没有可显示“{ $character }”的字体。请去掉它，或在服务器上安装 Noto Sans CJK 等字体。

## Workspaces

editors-only = 你在这里只能查看。需要编辑者身份，以及可写的密钥。
owners-only = 只有工作区的所有者才能这样做。
workspace-left = 你不是此页面所属工作区的成员，未做任何更改。
workspace-unknown = 没有这个工作区，或你不是其成员。
workspace-personal = 个人工作区不能共享、改名或删除。请另建一个。
workspace-has-links = 这个工作区里还有链接，也可能在回收站中。请先移走或永久删除。
last-owner = 工作区必须有所有者。请先指定另一位。
already-a-member = { $email } 已经是成员。

## Administration

last-admin = 这是最后一位管理员。请先指定另一位。
delete-yourself = 不能删除自己的账号。请由另一位管理员操作。
user-has-links = 这位用户还有个人链接，也可能在回收站中。请先移交，或一并删除。
heir-unknown = 请填写另一位未被停用的用户的邮箱。
reason-missing = 请填写原因，链接的所有者会看到。
report-link-unknown = 这里没有这个链接。请粘贴完整的短链接，例如 { $example }。
report-without-host = 这个目标网址没有可屏蔽的主机。请改为停用链接。
host-invalid = “{ $host }”不是 example.com 这样单独的主机名。
scheme-invalid = “{ $scheme }”不是 https 或 zoommtg 这样的协议名。
schemes-empty = 请至少允许一种协议。
domain-not-bare = 请只填写主机名，不带端口、路径或通配符。
domain-taken = { $host } 已经是这里的域名。
domain-lost-links = 此域名可能有过在恢复备份时丢失的链接，移除后这些后缀可能指向别处。可改为不向任何工作区开放。管理员若确定它没有过链接，可通过 API 加上 force=true 来移除。
domain-in-use = 默认域名和有过链接的域名不能移除，否则其后缀可能指向别处。可改为不向任何工作区开放。
own-domains-off = 本站只有管理员可以添加域名。
own-domain-not-a-name = 请输入域名，例如 go.example.com。
own-domain-blocked = 管理员已屏蔽此主机。
own-domain-dns-failed = 域名服务器没有响应，请稍后再试。
own-domain-no-record = { $name } 还没有 TXT 记录。新记录可能需要几分钟到一小时才会生效。
own-domain-wrong-record = { $name } 的 TXT 记录值不符。请复制下方的值：每个工作区的值都不同。
https-required = 本服务器只通过 HTTPS（{ $url }）处理此类请求。如果你曾通过明文 HTTP 发送密钥或密码，请更换。
file-not-json = 这不是有效的 JSON：{ $cause }。
changed-meanwhile = 没有保存：你修改的内容在你打开此表单后也被改动过。两个值都显示在相应字段处。再次保存即可采用你的值。
link-changed-meanwhile = 链接在读取之后已被更改，因此没有保存。请重新读取，如仍需要再修改一次。
restore-changed-meanwhile = 打开此页面后链接又被修改过，因此没有恢复。下面是现在恢复会带来的改动。

## Mails

mail-invitation-subject = 来自 { $site } 的邀请
mail-invitation =
    { $sender } 邀请你在 { $site } 创建短链接。

    { $url }

    此链接 { $days } 天内有效，只能使用一次。
mail-team-invitation =
    { $sender } 邀请你加入 { $site } 的一个工作区。

    { $url }

    此链接 { $days } 天内有效，只能使用一次。
mail-sign-up-subject = 你在 { $site } 的账号
mail-sign-up =
    打开此链接，完成在 { $site } 的注册。

    { $url }

    此链接 { $days } 天内有效，只能使用一次。如果不是你本人申请，请忽略本邮件。
mail-has-account =
    有人用你的邮箱在 { $site } 注册，但这个邮箱已有账号。你可以在这里登录：

    { $url }
mail-reset-subject = 重设 { $site } 的密码
mail-reset =
    打开此链接，设置你在 { $site } 的新密码。

    { $url }

    此链接 { $hours } 小时内有效，只能使用一次。如果忽略，密码保持不变。
mail-paused-subject = { $site } 有 Webhook 或统计分享已暂停
mail-paused =
    你在 { $site } 拥有的一个工作区里，有 Webhook 或统计分享已暂停，因为其负责人已离开或不再有相应权限。请在这里选择保留或删除：

    { $url }
mail-broken-subject = { $site } 上有链接指向失效页面
mail-broken =
    有 { $count } 个链接的目标网址连续三次检查失败，其中包括：

    { $links }

    查看原因并修改：{ $url }
mail-alert-subject = { $site } 需要处理
mail-cleared-subject = { $site } 已恢复正常
mail-alert =
    { $text }

    { $url }
alert-backup-failed = 最近一次定期备份失败：{ $cause }。请确认 --backup-dir 可写且空间充足。系统每隔几分钟会重试。
alert-backup-none = 还没有生成过定期备份。请在服务器日志中查找原因。
alert-backup-overdue = 定期备份已逾期，上一次备份是在 { $time }。请确认服务器正在运行，并在日志中查找原因。
alert-certificate-missing = { $host } 没有证书：{ $cause }。请确认它指向本服务器，且 80 或 443 端口已开放。
alert-certificate-not-renewed = { $host } 的证书于 { $time } 到期，且未能续期：{ $cause }。请确认它指向本服务器，且 80 或 443 端口已开放。
alert-certificate-file = --tls-cert 中的证书于 { $time } 到期。请替换证书文件，无需重启。
alert-dropped-clicks = 节点 { $node } 有点击未能计数：自启动以来共 { $count } 次。其磁盘已满，或点击日志已达到 --journal-limit。
alert-journal = 节点 { $node } 的点击未能及时计数：点击日志中积压了 { $kilobytes } kB。请确认数据库可以访问且可写。
alert-disk = 节点 { $node } 上 { $folder } 所在的磁盘只剩 { $megabytes } MB。请腾出空间，磁盘写满后点击会丢失。
alert-webhook = 发往 { $host } 的 Webhook 已持续失败半小时以上（{ $result }）。消息会重试三天。其工作区的所有者可以测试或移除它。
alert-webhook-gone = 发往 { $host } 的 Webhook 已暂停，因为接收方返回了 410。请在控制台中保留或删除它。
cleared-backup = 定期备份已恢复。
cleared-certificate = { $host } 的证书问题已解决。
cleared-dropped-clicks = 节点 { $node } 不再丢失点击。
cleared-journal = 节点 { $node } 积压的点击已计数完毕。
cleared-disk = 节点 { $node } 上 { $folder } 所在的磁盘已有足够空间。
cleared-webhook = 发往 { $host } 的 Webhook 已恢复正常，或已被恢复、暂停或移除。
mail-report-subject = { $site } 有链接被举报
mail-report =
    有一条举报等待处理。在所有举报处理完之前，不会再发邮件。

    { $url }

## Importing

import-empty = 文件是空的。
import-unknown-kind = 这不是 CSV、xlsx、JSON、SQL 文件或重定向列表。请导出或另存为其中一种。如果它是 UTF-16 文本，请选择该编码。
import-old-workbook = 这个工作簿是 Excel 旧格式，或设有密码。请另存为无密码的 xlsx 或 CSV。
import-not-xlsx = 这是 ZIP 文件，但不是完整的 xlsx 工作簿（{ $cause }）。请先解压，或另存为 xlsx 或 CSV。
import-ods = 这是 OpenDocument 电子表格（ods）。请另存为 xlsx 或 CSV。
import-apple-document = 这是 Apple Numbers、Pages 或 Keynote 文稿。请在 Numbers 中选择“文件 > 导出为 > Excel”，再导入得到的文件。
import-binary-workbook = 这个工作簿是 Excel 二进制格式（xlsb）。请另存为 xlsx 或 CSV。
import-not-spreadsheet = 这是文字或演示文稿之类的办公文档，不是电子表格。请把链接复制到电子表格中，再另存为 xlsx 或 CSV。
import-hyperlinks = 有一个工作表的超链接超过 { $limit } 个，或其网址合计超过 { $size } MiB。请拆分成多个工作表。
import-workbook-row-too-long = 工作簿中有一行或一段文本超过 { $limit } MiB 的上限。
import-workbook-too-complex = 工作簿中的工作表、样式、文本或公式过多。请把链接复制到新的工作簿，或另存为 CSV。
import-damaged = 文件已损坏或不完整：{ $cause }。
import-unpacks = 文件解压后超过 { $limit } MiB 的上限。请自行解压，或另存为 CSV。
import-row-too-long = 有一行超过 { $limit } MiB 的上限，可能是引号没有闭合。
import-columns = 第 { $row } 行超过 { $limit } 列。
import-open-quote = 第 { $row } 行的引号没有闭合，其后的内容都会被当成一个单元格。
import-stray-quote = 第 { $row } 行的引号把下面几行并成了一个单元格。请删掉它，或给整个单元格加引号并把它写两遍。
import-domains = { $hosts } 的链接会全部落到同一个域名下。请先添加缺少的域名，或为它们指定一个。
import-no-links = 无法从这个文件中识别出链接：开头几行里既没有“网址”之类的表头，也没有只含网址的单元格。Duan 能读取 CSV、xlsx、JSON、MySQL 转储，以及 Netlify、Apache 和 nginx 的重定向列表。
import-no-url-column = 无法确定哪一列是目标网址。请指定各列的内容。
import-no-such-column = 文件里没有“{ $column }”这一列。
import-delimiter = 有些行含有分隔符，它可能引出另一个单元格，也可能是地址的一部分。请选择分隔符。
import-encoding-unknown = 没有这种编码。请使用 utf-8、gbk 或 windows-1252 这样的名称。
import-date-order = 第 { $row } 行的“{ $value }”这类日期，无法判断日在前还是月在前。请选择顺序。
import-dump-cut-off = 转储文件在语句中间结束。请重新导出。
import-dump-without-links = 这些表（{ $tables }）中都没有可识别的后缀列和目标网址列。请选择存放链接的表，并指定各列的内容。
import-dump-of-several = “{ $one }”和“{ $other }”都是链接表。请先选择一个，之后再导入另一个。
import-interrupted = 导入已停止。已导入的内容会保留，再次导入即可补上其余部分。
import-extra-cells = 这一行的单元格与列对不上。网址或标题里有逗号时需要加引号。
import-bad-bytes = 这里含有不符合文件编码的字节。
import-date = 无法识别日期“{ $value }”。请写成 2030-01-31 18:00。
import-count = “{ $value }”不是整数。
import-advice = { $reason }请使用 { $options }。
import-other-format = 这是 { $format } 格式的文件，不是 Duan 能读取的 CSV、xlsx、JSON 或 SQL。请先解压，或把其中的链接导出为 CSV。
import-too-many-names = 文件中不同的列、键或工作表超过 { $limit } 个。
import-no-such-sheet = 文件里没有含链接的工作表或表“{ $sheet }”。{ $count ->
    [0] {""}
   *[other] 现有：{ $sheets }。
}
import-sheet-unclear = 无法确定工作表“{ $sheet }”的哪一列是目标网址。请逐个选择工作表，或指定各列的内容。
import-only-slugs = 文件里有后缀，但没有可识别的目标网址列。请选择更新已有链接，或指定各列的内容。
import-may-be-slugs = “{ $column }”列（如“{ $value }”）可能是后缀。没有后缀，每个链接都会得到新的短码。请指定这一列的内容。
import-may-close = “{ $column }”列中的“{ $value }”可能表示链接不应开放。请指定这一列的内容，或选择忽略它。
import-dump-without-rows = 转储文件里没有 INSERT 语句，而 Duan 只读取这类语句。请连同数据一起转储链接表，或把它导出为 CSV。
import-several-cells = 文件被当作每行一个网址来读取，但这一行在网址之后还有内容。请选择分隔符。
import-pattern = “{ $text }”是一个匹配模式，无法用链接表达。
import-directive = “{ $text }”含有无法用链接表达的匹配模式、条件或状态码。
import-line-overruled = 前面有一行已决定了“{ $path }”的去向，因此这一行从未生效。
import-path = “{ $value }”只是原网站上的一个路径。请写出完整的网址。
import-bare-domain = 这表示域名本身，而链接需要一个后缀。
import-flag = “{ $value }”既不是“是”也不是“否”。
import-maybe-blocked = 在导出的文件里，“disabled”可能只表示链接的目标域名当时被屏蔽。要停用链接请写“off”，要让它继续可用请清空状态。
import-state = 无法确定“{ $value }”是否表示链接可用。请写“启用”或“禁用”。
import-http-status = “{ $value }”不是重定向的状态码，应为 301、302、307 或 308。
import-may-be-short-links = “{ $column }”和“{ $other }”都可能是目标网址；如果是后者，“{ $column }”可能是短链接。请指定各列的内容。
import-blank-switch = “{ $column }”列有空单元格。请确认这一列表示链接是否启用（空白即为停用），或选择忽略它。
import-row-held = 这一行之前出错的原因无法从单元格看出。请检查后清空它在 { $column } 列的单元格。
import-json-mixed = 文件中有一个对象在 { $keys } 之一的键下及其旁边都有链接。请重命名该键，或把文件改成简单的链接列表。
import-gone = 这次导入已不存在。新的上传会取代旧的，且每次导入只保留一天。
slug-on-two-domains = “{ $slug }”在 { $one } 和 { $other } 上都有链接。请填写完整的短链接，或选择域名。
slug-of-another = “{ $slug }”属于另一个工作区（可能大小写不同）。
slug-leads-elsewhere = “{ $slug }”已指向另一个目标网址，未作改动。选择更新即可修改它。
alias-gained = 链接已存在，现在也可以通过“{ $slug }”访问。
slug-revived = “{ $slug }”曾被删除，现已恢复。
slugs-differ = 它的短链接是“{ $slug }”，因此“{ $other }”成为别名。
slug-kept-whole = “{ $slug }”整体被当作后缀。如果它是短链接，请把这一列设为短链接。
text-garbled = 标题或标签中有不属于该文件编码的字节。
alias-left-out = 它的另一个后缀“{ $slug }”已被占用，未导入。
image-left-out = 它上传的图片不在本服务器上，未导入。
notes-cut = 备注已截短为 { $limit } 个字符。
title-cut = 标题已截短为 { $limit } 个字符。
tags-cut = 标签已截取为最多 { $count } 个，每个 { $limit } 个字符。
tag-split = 标签不能含逗号，因此它的一个标签被拆开了。
query-not-overridden = 它会转发查询参数，但访问者不能再覆盖目标网址中已有的参数。
password-not-in-file = 它设有密码，而导入无法迁移密码。在你于链接页面上设置或移除密码之前，它处于停用状态。
kept-all-the-same = 已保留，但这样的链接无法新建：{ $reason }
hyperlink-computed = “{ $shown }”的链接来自无法解析的公式。请把网址直接写入单元格。
hyperlink-differs = 单元格显示“{ $shown }”，却链接到“{ $target }”。请移除超链接，或使两者一致。
hyperlink-taken = 单元格显示“{ $shown }”，链接到“{ $target }”，已采用后者。
hyperlink-left-out = “{ $shown }”上的超链接未导入。
line-left-out = “{ $text }”不是链接，未导入。
cell-unreadable = 无法识别“{ $column }”列的“{ $value }”，未导入该值。
cell-without-column = “{ $value }”所在的列没有表头，未导入该值。
setting-left-out = 它的“{ $name }”设置无法迁移，链接的行为可能与原来不同。
title-mojibake = 标题“{ $title }”似乎以错误的编码保存过，已原样保留。
description-cut = 卡片描述已截短为 { $limit } 个字符。
status-contradicted = 它的状态是“{ $value }”，但按到期时间和点击上限，它仍然可用。
arrives-closed = 文件显示它已停用，因此导入后处于过期状态，你可以恢复它。
arrives-unblocked = 文件显示“disabled”，链接的目标域名被屏蔽时导出文件就会这样写。该域名在这里未被屏蔽，因此链接未被停用，你可以让它过期。
arrives-disabled = 它曾被管理员停用，因此在这里也不会跳转。
arrives-expired = 它的到期时间已过，导入后即为过期状态。
forward-path-left-out = 它的后缀之下有路径已被占用，因此不会转发路径。
destination-has-link = 这里已有链接指向同一目标网址，这一行会得到一个单独的链接。
slug-case-variant = 另一个链接的后缀与“{ $slug }”仅大小写不同，两者各自保留原来的写法。
slug-not-here = 这里没有后缀为“{ $slug }”的链接，而这一行也没有可用于新建的目标网址。
slug-repeated = 前面有一行为链接“{ $slug }”指定了另一个目标网址。
row-repeated = 前面有一行是同一个链接，但其他内容不同。这一行的内容未导入。
row-differs = 链接已存在，但其他内容不同，未作改动。选择更新即可修改。
row-mended = 这个目标网址之前已导入为“{ $slug }”，但其他内容不同。选择更新即可修改该链接；如需另建一个，请为这一行填写后缀。
alias-kept = 这一行没有列出“{ $slug }”，但链接仍可通过它访问。导入不会移除后缀，请在链接页面上操作。
qr-style-kept = 二维码样式未作改动。
url-doubtful = “{ $value }”整体被当作网址。请确认它确实是网址，且不含备注。
slug-placeholder = “{ $slug }”被当作后缀。如需自动生成短码，请把单元格留空。
cell-respelled = 保留“{ $original }”：“{ $saved }”似乎是表格软件自动转换的结果。
slugs-conflict = 这一行的后缀与短链接不一致，且会修改“{ $slug }”的目标网址。如要新建链接，请清空短链接。
update-closes = 按这一行更新后，链接将停止跳转。
update-opens = 链接目前不会跳转，按这一行更新后将恢复跳转。
update-stays-closed = 这一行显示链接已启用，但由于日期、点击上限或管理员的操作，它不会跳转。
