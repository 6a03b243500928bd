## Any request

not-found = 这里没有你要找的内容，它可能已被删除。
database-unavailable = 数据库暂时没有响应，请稍后再试。
internal-fault = 服务器出错了，原因已写入日志。
rate-limited = 尝试次数过多，请在 { $seconds } 秒后再试。
cross-site-post = 这个表单来自其他网站，因此未做任何更改。请在本站打开页面后重试。
body-too-large = 请求超过了 { $limit } 的上限，请减少每次发送的内容。
body-cut-off = 请求不完整，请重新发送。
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
key-unknown = API 密钥有误或已被撤销，请在“设置”中新建一个。
no-such-call = API 中没有这个调用，完整列表见 /api/v1/openapi.json。
method-not-allowed = 此路径不支持该方法，可用方法见 Allow 响应头。
not-json = 请求体不是有效的 JSON：{ $cause }。
not-an-object = 请发送 JSON 对象。
field-unknown = 没有这个字段，请检查拼写或将其删去。
field-missing = 此字段为必填项。
field-type = 类型不对，应为 { $expected }。
given-twice = 此参数只能出现一次。
time-format = 请使用带时区偏移的 RFC 3339 格式，年份在 1970 到 9998 之间，例如 2030-01-31T18:00:00Z。

## Destinations

url-empty = 请输入链接要跳转到的网址。
url-not-an-address = 这不是完整的网址。请输入类似 https://example.com/page 的地址。
url-mail-address = 这看起来是邮箱地址。若要链接到它，请在前面加上 mailto:。
url-bad-host = 主机名缺失或无效，请检查是否有空格或多余字符。
url-bad-port = 端口必须是不大于 65535 的数字。
url-scheme = 不允许以 { $scheme }: 开头的地址。请使用：{ $allowed }。
url-credentials = 网址中含有用户名或密码，所有访客都会看到。请删除 @ 之前的部分。
url-too-long = 网址超过了 { $limit } KiB 的上限。
url-loop = 这个网址会绕回本链接，或经过的短链接太多。请使用最终的目标网址。
url-pasted-twice = 这里有两个网址，或开头的 http 重复了，请只保留一个。

## Links

slug-empty = 链接必须有后缀，请输入。
slug-character = 后缀不能包含 { $character }。请使用文字、数字、表情符号以及 - _ . /。
slug-segments = “/”只能放在两段文字之间：不能位于首尾、连续出现，也不能隔出单独的“.”或“..”。
slug-final-dot = 后缀不能以“.”结尾，聊天软件会把它当作句号。
slug-reserved = 这个路径由 Duan 自己使用，请换一个后缀。
slug-taken = “{ $slug }”已被占用（不区分大小写），请换一个后缀。
tag-comma = 标签不能包含逗号，请把“{ $tag }”拆成多个。
too-many-tags = 一个链接最多有 { $limit } 个标签。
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
image-not-web = 图片地址必须以 http 或 https 开头。
link-password-wrong = 密码不正确。

## Accounts

email-invalid = 请输入邮箱地址，例如 name@example.com。
email-taken = { $email } 已有账户。
password-length = 密码长度须为 { $min } 到 { $max } 个字符。
password-wrong = 当前密码不正确。
sign-in-failed = 邮箱或密码不正确。
setup-link-spent = 这个初始化链接有误或已被使用。如已有账户，请登录；否则请重启服务以获取新链接。
time-zone-unknown = 没有这个时区，请使用类似 Asia/Shanghai 的名称。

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
