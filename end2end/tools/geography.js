// Writes the countries' outlines, and for each locale the names of countries, cities, languages
// and time zones.
// Run it with `npm run geography`. The names come from the CLDR data inside Node.js, and those of
// cities from `cldr-dates-full`, which is too large to install for every run of the tests.

import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { geoEqualEarth, geoPath } from "d3-geo";
import countries from "i18n-iso-countries";
import { feature } from "topojson-client";

const size = /** @type {[number, number]} */ ([1000, 440]);
const locales = new URL("../../src/i18n/locales/", import.meta.url);
const letters = [..."abcdefghijklmnopqrstuvwxyz"];
// All of eastern China has one time zone, so CLDR names none of these.
const chineseCities = {
  Beijing: "北京",
  Shenzhen: "深圳",
  Guangzhou: "广州",
  Hangzhou: "杭州",
  Chengdu: "成都",
  Chongqing: "重庆",
  Wuhan: "武汉",
  Nanjing: "南京",
  Tianjin: "天津",
  "Xi'an": "西安",
  Suzhou: "苏州",
  Changsha: "长沙",
  Zhengzhou: "郑州",
  Qingdao: "青岛",
  Jinan: "济南",
  Shenyang: "沈阳",
  Dalian: "大连",
  Harbin: "哈尔滨",
  Changchun: "长春",
  Hefei: "合肥",
  Fuzhou: "福州",
  Xiamen: "厦门",
  Kunming: "昆明",
  Nanning: "南宁",
  Nanchang: "南昌",
  Guiyang: "贵阳",
  Taiyuan: "太原",
  Shijiazhuang: "石家庄",
  Lanzhou: "兰州",
  Haikou: "海口",
  Hohhot: "呼和浩特",
  Yinchuan: "银川",
  Xining: "西宁",
  Lhasa: "拉萨",
  Dongguan: "东莞",
  Foshan: "佛山",
  Ningbo: "宁波",
  Wuxi: "无锡",
  Wenzhou: "温州",
  Zhuhai: "珠海",
};

/**
 * @param {URL} file
 * @param {string[][]} rows
 */
function write(file, rows) {
  const text = rows.map((row) => `${row.join("\t")}\n`).join("");
  writeFileSync(file, text);
}

/**
 * Each code with its name in the locale, if it has one.
 * @param {string} locale
 * @param {"region" | "language"} type
 * @param {string[]} codes
 */
function named(locale, type, codes) {
  const names = new Intl.DisplayNames(locale, { type, fallback: "none" });
  const rows = codes.sort().map((code) => [code, names.of(code) ?? ""]);
  return rows.filter((row) => row.every(Boolean));
}

/**
 * The city after which a time zone is named, if CLDR has a name for it in the locale.
 * @param {string} locale
 * @returns {(zone: string) => string | undefined}
 */
function cityNamer(locale) {
  /** @param {string} tag */
  const fileOf = (tag) =>
    new URL(`../node_modules/cldr-dates-full/main/${tag}/timeZoneNames.json`, import.meta.url);
  // CLDR has no folder for a language's default region, such as zh-CN.
  const tag = existsSync(fileOf(locale)) ? locale : new Intl.Locale(locale).language;
  const zones = JSON.parse(readFileSync(fileOf(tag), "utf8")).main[tag].dates.timeZoneNames.zone;
  return (zone) => zone.split("/").reduce((parent, part) => parent?.[part], zones)?.exemplarCity;
}

/**
 * Each city as statistics store it, such as `London, GB`, with its name in the locale.
 * @param {string} locale
 * @param {string[]} codes
 */
function cities(locale, codes) {
  if (locale === "en") return [];
  const inEnglish = cityNamer("en");
  const inLocale = cityNamer(locale);
  const rows = codes.flatMap((code) => {
    const country = /** @type {{ timeZones?: string[], getTimeZones?: () => string[] }} */ (
      /** @type {unknown} */ (new Intl.Locale(`und-${code}`))
    );
    const zones = country.getTimeZones?.() ?? country.timeZones ?? [];
    return zones.map((zone) => {
      const english = inEnglish(zone) ?? zone.split("/").pop()?.replaceAll("_", " ");
      return [`${english}, ${code}`, inLocale(zone) ?? ""];
    });
  });
  const known = rows.filter((row) => row.every(Boolean));
  const added = Object.entries(locale === "zh-CN" ? chineseCities : {});
  return [...new Map([...known, ...added.map(([city, name]) => [`${city}, CN`, name])].map(toEntry))];
}

/** @type {(row: string[]) => [string, string]} */
const toEntry = ([key = "", name = ""]) => [key, name];

/**
 * Each time zone of the system's `zone.tab`, named by its country and its city.
 * @param {string} locale
 */
function zones(locale) {
  if (locale === "en") return [];
  const cityOf = cityNamer(locale);
  const countryNames = new Intl.DisplayNames(locale, { type: "region" });
  const lines = readFileSync("/usr/share/zoneinfo/zone.tab", "utf8").split("\n");
  return lines.flatMap((line) => {
    const [code = "", , zone] = line.split("\t");
    if (line.startsWith("#") || !zone) return [];
    // CLDR knows a renamed zone by its first name.
    const city =
      cityOf(zone) ?? cityOf(new Intl.DateTimeFormat("en", { timeZone: zone }).resolvedOptions().timeZone);
    return city ? [[zone, `${countryNames.of(code)}/${city}`]] : [];
  });
}

/**
 * Whole-number steps from point to point, which take a third of the room.
 * @param {string} path
 */
function compact(path) {
  const rings = path.split("M").slice(1);
  const shorten = (/** @type {string} */ ring) => {
    const points = ring.replace("Z", "").split("L");
    const [xs = [], ys = []] = [0, 1].map((axis) => points.map((point) => Number(point.split(",")[axis])));
    const steps = xs.slice(1).map((x, at) => `${x - (xs[at] ?? 0)} ${(ys[at + 1] ?? 0) - (ys[at] ?? 0)}`);
    return `M${xs[0]} ${ys[0]}l${steps.filter((step) => step !== "0 0").join(" ") || "1 0"}z`;
  };
  return rings.map(shorten).join("").replaceAll(" -", "-");
}

const atlas = JSON.parse(
  readFileSync(new URL(import.meta.resolve("world-atlas/countries-110m.json")), "utf8"),
);
const world = /** @type {import("geojson").FeatureCollection} */ (
  /** @type {unknown} */ (feature(atlas, atlas.objects.countries))
);
world.features = world.features.filter(({ properties }) => properties?.name !== "Antarctica");
const draw = geoPath(geoEqualEarth().fitSize(size, world)).digits(0);
/** @param {import("geojson").Feature} country */
const codeOf = ({ id, properties }) =>
  (properties?.name === "Kosovo" ? "XK" : countries.numericToAlpha2(id ?? "")) ?? "-";

write(
  new URL("../../app/geography/outlines.tsv", import.meta.url),
  world.features.map((country) => [codeOf(country), compact(draw(country) ?? "")]),
);

const countryCodes = Object.keys(countries.getAlpha2Codes());
const languageCodes = [...letters.flatMap((a) => letters.map((b) => a + b)), "fil", "yue"];
for (const entry of readdirSync(locales, { withFileTypes: true })) {
  if (!entry.isDirectory()) continue;
  const locale = entry.name;
  write(new URL(`${locale}/countries.tsv`, locales), named(locale, "region", countryCodes));
  write(new URL(`${locale}/cities.tsv`, locales), cities(locale, countryCodes));
  write(new URL(`${locale}/zones.tsv`, locales), zones(locale));
  write(new URL(`${locale}/languages.tsv`, locales), named(locale, "language", languageCodes));
}
