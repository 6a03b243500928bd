-- Requests for wrk. Its arguments are a kind of load, a file of slugs (for "create", an API key) and a seed.

local agents, referrers = {}, { "", "", "", "https://t.co/abc", "https://www.google.com/", "https://l.facebook.com/" }
local languages = { "en-US,en;q=0.9", "zh-CN,zh;q=0.9,en;q=0.8", "de-DE,de;q=0.9", "pt-BR,pt;q=0.9", "ja" }
local countries = { "US", "CN", "DE", "BR", "JP", "IN", "GB", "FR" }
local heads, slugs, pick = {}, {}, nil
local random = math.random

for version = 100, 140 do
  local chrome = "AppleWebKit/537.36 (KHTML, like Gecko) Chrome/" .. version .. ".0.0.0 "
  table.insert(agents, "Mozilla/5.0 (Windows NT 10.0; Win64; x64) " .. chrome .. "Safari/537.36")
  table.insert(agents, "Mozilla/5.0 (Linux; Android 10; K) " .. chrome .. "Mobile Safari/537.36")
  table.insert(agents, "Mozilla/5.0 (iPhone; CPU iPhone OS 18_" .. version % 7 .. " like Mac OS X) "
    .. "AppleWebKit/605.1.15 (KHTML, like Gecko) Version/18.0 Mobile/15E148 Safari/604.1")
end
for _ = 1, 12 do
  table.insert(agents, "Twitterbot/1.0")
end

local function any(list)
  return list[random(#list)]
end

local function browser_head()
  local referrer = random(20) == 1 and "https://blog" .. random(5000) .. ".example/post" or any(referrers)
  return " HTTP/1.1\r\nHost: 127.0.0.1\r\nUser-Agent: " .. any(agents)
    .. "\r\nAccept: text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8"
    .. "\r\nAccept-Encoding: gzip, deflate, br\r\nAccept-Language: " .. any(languages)
    .. (referrer == "" and "" or "\r\nReferer: " .. referrer)
    .. "\r\nX-Country: " .. any(countries) .. "\r\nX-Forwarded-For: " .. random(11, 99) .. "." .. random(255) .. "."
end

local picks = {
  uniform = function() return any(slugs) end,
  -- The chance of the nth link is about 1/n.
  zipf = function() return slugs[math.floor((#slugs + 1) ^ random())] end,
  hot = function() return slugs[1] end,
  unknown = function() return "u" .. random(1e9) end,
}

local function visit()
  return "GET /" .. pick() .. any(heads) .. random(255) .. "." .. random(255) .. "\r\n\r\n"
end

function init(args)
  math.randomseed(tonumber(args[3]))
  if args[1] == "create" then
    local headers = { Authorization = "Bearer " .. args[2] }
    request = function()
      return wrk.format("POST", "/api/v1/links", headers, '{"url": "https://example.com/' .. random(1e15) .. '"}')
    end
    return
  end
  pick, request = picks[args[1]], visit
  for slug in io.lines(args[2]) do
    table.insert(slugs, slug)
  end
  for index = 1, 4096 do
    heads[index] = browser_head()
  end
end



function done(summary, latency)
  local errors = summary.errors
  io.write(string.format("RESULT %d %f %f %f %d %d\n", summary.requests, summary.duration / 1e6,
    latency:percentile(50) / 1e3, latency:percentile(99) / 1e3, errors.status,
    errors.connect + errors.read + errors.write + errors.timeout))
end
