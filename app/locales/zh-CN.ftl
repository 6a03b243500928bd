## Dates, as strftime patterns

format-date-time = %Y年%-m月%-d日 %H:%M
format-date = %Y年%-m月%-d日
format-day = %-m月%-d日
format-day-time = %-m月%-d日 %H:%M
format-week = %Y年%-m月%-d日起的一周
format-month = %Y年%-m月

## Everywhere

links = 链接
qr-code = 二维码
settings = 设置
sign-out = 退出
save = 保存
saved = 已保存。
cancel = 取消
undo = 撤销
copy = 复制
copied = 已复制
copy-failed = 复制失败，请手动选中文字。
failure-title = 操作未能完成
failure-not-found = 未找到
to-links = 前往我的链接
on = 开
off = 关
none = 无
remove = 移除
upload = 上传
upload-hint = PNG、JPEG 或 WebP，最大 { $limit } MiB。

## Signing in

sign-in = 登录
email = 邮箱
password = 密码
password-hint = 至少 8 个字符。
setup-title = 欢迎使用 Duan
setup-intro = 请创建第一个账户，它将成为管理员。
setup-submit = 创建账户
setup-needed = 还没有任何账户。请打开服务启动时输出的初始化链接。

## Making and editing a link

url-to-shorten = 长网址
shorten = 缩短
options = 选项
destination = 目标网址
slug = 后缀
slug-hint = { $base } 之后的部分。留空则自动生成。
slug-hint-edit = 修改后，旧后缀仍然有效。
title = 标题
title-hint = 仅自己可见。
tags = 标签
tags-hint = 用逗号分隔。
expiry = 有效期
expiry-never = 永久有效
expiry-keep = 保持不变：{ $time }
expiry-keep-never = 保持不变：永久有效
expiry-in-hours = { $count } 小时后过期
expiry-in-days = { $count } 天后过期
expiry-on-date = 指定时间…
expiry-date = 日期和时间（{ $zone }）
redirect = 跳转方式
redirect-temporary = 临时（{ $code }）
redirect-permanent = 永久（{ $code }）
redirect-hint = 临时跳转会统计每次点击，修改也立即生效。永久跳转会让搜索引擎收录目标网址，但浏览器最多会缓存 { $minutes } 分钟，期间看不到修改，重复点击也不会计数。
link-reused = 你之前缩短过这个网址，所以沿用了原来的链接。
make-separate = 另建一个链接
edit-link = 编辑链接
hard-to-guess = 生成难以猜测的短码
hard-to-guess-hint = 使用较长的随机短码，适合只想让收件人看到的链接。
shorten-and-edit = 缩短后添加卡片或规则
fetch-title = 获取网页的标题和卡片
fetch-title-hint = 服务器会访问一次目标网址（设置了点击上限或打开前确认的链接除外）。一次性网址请不要勾选。
utm = 推广参数（UTM）
utm-intro = 这些参数会加到目标网址上，供目标网站统计。规则和分流使用各自的网址。
utm-source = 来源
utm-medium = 媒介
utm-campaign = 活动
utm-term = 关键词
utm-content = 内容
access = 生效时间、点击上限和密码
starts = 生效时间
expired-url = 失效后跳转到
expired-url-hint = 链接过期或用完后，访客会去这个网址。
max-clicks = 点击上限
max-clicks-hint = 之前的点击也计算在内，链接预览等机器访问不算。
link-password-hint = 访客必须输入此密码，至少 8 个字符。
link-password-hint-set = 已设置密码。输入新密码即可替换。
remove-password = 移除密码
confirm = 打开前先确认
confirm-hint = 访客需先点一下按钮，这样邮件扫描程序就不会用掉一次性链接。
reach = 别名和转发
aliases = 其他后缀
aliases-hint = 指向同一链接的其他后缀，用逗号分隔。去掉的后缀将失效。
forward-query = 转发查询参数
forward-query-hint = 访问时带的 ?ref=blog 会加到目标网址上，除非它已有 ref。
forward-path = 转发路径
forward-path-hint = 后缀和斜杠之后的部分会加到目标网址上。
card = 预览卡片
card-title = 卡片标题
card-description = 描述
card-image = 图片网址
card-image-hint = 1200 × 630 像素适合大多数平台。
card-upload = 或上传图片
card-image-alt = 卡片图片
card-copy = 以目标网页的卡片为基础
card-custom = 社交平台和聊天软件将显示此卡片。
card-not-custom = 未自定义卡片时，各平台会显示目标网页的卡片。
routing = 规则和分流
rules = 规则
rules-intro = 第一条满足的规则决定访客的去向。填写的条件必须全部满足。
rule-add = 添加规则
rule-number = 规则 { $number }
rule-raise = 上移
rule-country-hint = 代码，例如 CN、GB。服务器需配置 --geoip 或 --country-header。
rule-language-hint = 代码，例如 zh、pt-BR。
rule-before = 截止
rule-query = 查询参数
rule-query-hint = 例如 ref=blog；只写 ref 表示任意值。
rule-url = 则跳转到
split = 分流
split-intro = 没有规则满足时，分流会按权重分配访客，并取代目标网址。同一访客始终去同一边。
split-add = 添加分流网址
split-side = 分流 { $number }
split-weight = 权重
trial = 模拟访客
trial-time = 时间
trial-run = 试一试
trial-main = 没有规则满足，将跳转到 { $url }
trial-rule = 规则 { $number } 将其跳转到 { $url }
trial-split = 没有规则满足，由分流决定。
split-replaces = 分流取代了这个目标网址，访客不会跳转到这里。

## The list

no-links = 还没有链接
no-links-advice = 在上方粘贴一个长网址，然后按回车。
nothing-found = 没有符合条件的链接
show-all = 显示全部链接
search = 搜索
tag = 标签
all-tags = 全部标签
status = 状态
any-status = 全部状态
status-active = 有效
status-expired = 已过期
expires-on = { $date }到期
sort = 排序
sort-created = 最新创建
sort-clicks = 点击最多
apply = 应用
total-links = { $number } 个链接
total-clicks = { $number } 次点击
clicks-unit = 次点击
first-page = 第一页
next-page = 下一页
status-scheduled = 未生效
status-used-up = 已用完
starts-on = { $date } 起生效

## Acting on links

select-all = 全选
select-link = 选择 { $slug }
selected = 已选
edit = 编辑
expire = 设为过期
expire-now = 立即过期
bring-back = 恢复
edit-tags = 编辑标签
retag-title = 编辑 { $count } 个链接的标签
tags-to-add = 要添加的标签
tags-to-remove = 要移除的标签
delete = 删除
delete-title = 要删除这 { $count } 个链接吗？
delete-warning = 访客将看到链接已删除，统计数据也会被清除，且无法撤销。如果只想停用链接并保留统计，请将它设为过期。
delete-for-good = 永久删除
links-expired = 已将 { $count } 个链接设为过期。
links-brought-back = 已恢复 { $count } 个链接。
links-tagged = 已修改 { $count } 个链接的标签。
links-deleted = 已删除 { $count } 个链接。

## A link's page

created = 创建时间
cap-used = 已用 { $used }，共 { $cap }
history = 历史
history-empty = 这个链接还没有修改过。
history-intro = 恢复也算一次修改，因此可以撤销。之后添加的后缀仍然有效。
restore = 恢复到此次修改之前
restored = 已恢复到之前的版本。
share = 分享
share-sheet = 分享到…
share-card-hint = 除非你为链接自定义卡片，否则各平台会显示目标网页的标题和图片。
share-wechat = 微信：扫一扫，再从右上角菜单分享。

## QR codes

qr-start-title = 生成二维码
qr-start-intro = 二维码里是一个短链接，因此可以统计扫码次数，印出来之后也能更改目标网址。
qr-make = 生成
qr-alt = { $link } 的二维码
qr-size = 尺寸（像素）
download = 下载 { $format }
qr-expired = 这个链接已失效，请先恢复再分享二维码。
qr-unreachable = 手机无法访问 { $address }，这个地址只在本机有效。启动 Duan 时加上 --lan 可在局域网内扫码，或用 --public-url 指定你的域名。
qr-codes = 二维码
qr-millimetres = PDF 宽度（毫米）
qr-margin = 边距（格）
qr-foreground = 颜色
qr-background = 背景色
qr-shape = 码点
qr-square = 方形
qr-rounded = 圆角
qr-level = 纠错等级
qr-level-auto = 自动
qr-caption = 说明文字
qr-logo = 徽标（纠错等级会提高到 H）
qr-logo-remove = 移除徽标
qr-smallest = 最小二维码
qr-smallest-hint = 码点更少、更大。扫码只计为普通点击。
qr-save = 保存样式
qr-preview = 预览
qr-read-back = 已校验，识别结果为 { $content }
qr-low-contrast = 对比度偏低，光线不好时可能扫不出。
qr-narrow-margin = 边距较窄，放置时请在四周留出浅色空白。
qr-small-print = 按这个毫米宽度，码点太小，难以印刷和识别。
qr-selection-intro = 每个二维码使用各自链接保存的样式。
qr-sheet = 打印页（A4）
qr-archive = { $format } 压缩包

## Settings

signed-in-as = 当前账户：{ $email }
language-and-time = 语言和时间
language = 语言
language-of-browser = 跟随浏览器
time-zone = 时区
password-intro = 修改后，其他设备上的登录都会退出。API 密钥不受影响。
current-password = 当前密码
new-password = 新密码
change-password = 修改密码
password-changed = 密码已修改，其他登录已全部退出。
api-keys = API 密钥
api-keys-intro = 程序可以用密钥对你的链接执行任何操作。
api-docs = API 文档
api-body = 请求体
key-name = 新密钥的名称
key-unnamed = 未命名密钥
create-key = 创建密钥
key-shown-once = 请立即复制新的 API 密钥，它不会再次显示。
revoke = 撤销
revoke-warning = 使用此密钥的程序将无法继续工作。
revoke-for-good = 确认撤销
key-revoked = 密钥已撤销。
bookmarklet = 书签工具
bookmarklet-intro = 把它拖到书签栏，在任何网页上点一下即可缩短该网页。
bookmarklet-name = 用 Duan 缩短

## What visitors see

visitor-not-found = 链接不存在
visitor-not-found-advice = 请检查网址是否完整，大小写是否正确。
visitor-expired = 链接已过期
visitor-deleted = 链接已删除
visitor-gone-advice = 请向分享者索取新的链接。
visitor-unavailable = 暂时无法打开链接
visitor-unavailable-advice = 问题出在我们这边，请稍后再试。
visitor-mistyped = 链接似乎输错了
visitor-mistyped-advice = 可能有一个字符输错，或两个字符顺序颠倒了，请对照原链接检查。
visitor-used-up = 这个链接的次数已用完
visitor-withheld = 这是一个私密链接
visitor-withheld-advice = 请在浏览器中直接打开链接。
visitor-password = 这个链接需要密码
visitor-confirm = 要打开这个链接吗？
visitor-continue = 继续
visitor-leads-to = { $link } 指向
visitor-leads-to-one-of = { $link } 指向以下网址之一
visitor-not-started = 这个链接尚未生效
visitor-not-started-advice = 请稍后再来。

## Statistics

statistics = 统计
tag-statistics = 统计：{ $tag }
show = 查看
live = 实时更新
period = 时间范围
today = 今天
period-days = { $count } 天
period-year = 12 个月
period-all = 全部
range-from = 开始日期
range-to = 结束日期
remove-filter = 取消筛选 { $filter }
clicks = 点击
visitors = 访客
qr-scans = 扫码
bots = 机器访问
previous-none = 上一期为 0
previous-change = { $change }（上一期 { $previous }）
chart-caption = { $metric }趋势
no-clicks = 这段时间没有数据。可以分享链接或选择更长的时间范围，访问几秒内就会显示。
interval = 时间间隔
interval-hour = 按小时
interval-day = 按天
interval-week = 按周
interval-month = 按月
top-links = 热门链接
dimension-source = 来源
dimension-referrer = 来源网站
dimension-country = 国家或地区
dimension-city = 城市
dimension-device = 设备
dimension-browser = 浏览器
dimension-system = 系统
dimension-bot = 机器人
value-unknown = 未知
value-other = 其他
value-direct = 直接访问
device-desktop = 电脑
device-mobile = 手机
device-tablet = 平板
device-tv = 电视
device-console = 游戏机
app-wechat = 微信
app-weibo = 微博
app-douyin = 抖音
show-more = 更多
nothing-yet = 这段时间没有数据。
location-off = 若要查看访客位置，请在启动 Duan 时用 --geoip 指定 .mmdb 文件（如 DB-IP Lite 或 GeoLite2）。只需国家或地区时，可用 --country-header 从代理获取。
map-credit = 地图轮廓：Natural Earth
recent-visits = 最近访问
stats-pruned = { $time } 之前的单次点击记录已不再保留。筛选只覆盖此后的点击；更早且只有部分落在范围内的日期，在排行中计为“其他”。
stats-definitions = 时间按 { $zone } 显示。点击指真人访问；链接预览、爬虫和 curl 等工具计为机器访问。访客按每个链接、每个 UTC 日分别去重后相加，不使用 Cookie。涨跌与上一期的相同时段比较。
share-title = 分享统计
share-intro = 任何拿到此地址的人都能查看和打印这些统计，但看不到目标地址、标题和访问明细。
share-create = 生成地址
share-revoke-warning = 该地址将立即失效。
erase = 清除统计
erase-warning = 这个链接的全部点击都会被清除，总计中也会扣除。链接仍然有效。此操作无法撤销。
erase-for-good = 永久清除
erased = 统计已清除。
value-no-referrer = 无来源网站
lists-count-clicks = 以下列表统计的是全部点击。
