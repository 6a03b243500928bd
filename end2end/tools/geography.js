// Writes the countries' outlines, and for each locale the names of countries, cities and languages.
// Run it with `npm run geography`. The names come from the CLDR data inside Node.js, and those of
// cities from `cldr-dates-full`, which is too large to install for every run of the tests.

import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { geoEqualEarth, geoPath } from "d3-geo";
import countries from "i18n-iso-countries";
import { feature } from "topojson-client";

const size = /** @type {[number, number]} */ ([1000, 440]);
const locales = new URL("../../src/i18n/locales/", import.meta.url);
const letters = [..."abcdefghijklmnopqrstuvwxyz"];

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
  return rows.filter((row) => row.every(Boolean));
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
  write(new URL(`${locale}/languages.tsv`, locales), named(locale, "language", languageCodes));
}
