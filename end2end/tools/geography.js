// Writes app/geography: the names of countries and languages, and the countries' outlines.
// Run it with `npm run geography`. The names come from the CLDR data inside Node.js.

import { readFileSync, writeFileSync } from "node:fs";
import { geoEqualEarth, geoPath } from "d3-geo";
import countries from "i18n-iso-countries";
import { feature } from "topojson-client";

const size = /** @type {[number, number]} */ ([1000, 440]);
const languages = ["en", "zh-CN"];
const letters = [..."abcdefghijklmnopqrstuvwxyz"];

/**
 * @param {string} name
 * @param {string[][]} rows
 */
function write(name, rows) {
  const text = rows.map((row) => `${row.join("\t")}\n`).join("");
  writeFileSync(new URL(`../../app/geography/${name}`, import.meta.url), text);
}

/**
 * @param {"region" | "language"} type
 * @param {string[]} codes
 */
function named(type, codes) {
  const namers = languages.map((language) => new Intl.DisplayNames(language, { type, fallback: "none" }));
  const rows = codes.sort().map((code) => [code, ...namers.map((namer) => namer.of(code) ?? "")]);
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
  "outlines.tsv",
  world.features.map((country) => [codeOf(country), compact(draw(country) ?? "")]),
);
write("countries.tsv", named("region", Object.keys(countries.getAlpha2Codes())));
write(
  "languages.tsv",
  named("language", [...letters.flatMap((a) => letters.map((b) => a + b)), "fil", "yue"]),
);
