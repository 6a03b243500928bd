//! What cells show.

use calamine::DataRef;

use super::{Parts, SHEET_PATH, text_cell};
use crate::tables::workbook::dates::Epoch;
use crate::tables::workbook::number_format::Format;

fn number_in_format(value: &str, code: &str) -> Parts {
    Parts::with_rows(&format!(r#"<row><c s="1"><v>{value}</v></c></row>"#)).format(code)
}

/// Checks cases that are each a value, a format code and the expected text.
fn assert_shown(cases: &[[&str; 3]]) {
    let actual: Vec<String> = cases
        .iter()
        .flat_map(|[value, code, _]| number_in_format(value, code).lines())
        .collect();
    let expected: Vec<&str> = cases.iter().map(|[_, _, shown]| *shown).collect();
    assert_eq!(actual, expected);
}

#[test]
fn numbers_are_shown_in_their_format() {
    assert_shown(&[
        ["42", "00000", "00042"],
        ["0", "000", "000"],
        ["7", r#""A-"000"#, "A-007"],
        ["7", r"\A\-000", "A-007"],
        ["7", r#""day-"00"s""#, "day-07s"],
        ["7", r#""第"00"号""#, "第07号"],
        ["7", r#""2030-"000"#, "2030-007"],
        ["551234", "000-0000", "055-1234"],
        ["551234", r"000\-0000", "055-1234"],
        ["1234", r"[<=99999]00000;00000\-0000", "01234"],
        ["123456789", r"[<=99999]00000;00000\-0000", "12345-6789"],
        ["1204", "#,##0", "1,204"],
        ["1204", r#"_(* #,##0_);_(* \(#,##0\);_(@_)"#, "1,204"],
        ["-5", "00", "-05"],
        ["1.5", "0.00", "1.50"],
        ["0.25", "0%", "25%"],
        ["42", "@", "42"],
        ["42", r#""go-"@"#, "go-42"],
        ["123456789012", r#""id-"General"#, "id-123456789012"],
        ["123456789012345", "0000000000000000", "0123456789012345"],
        ["42", "00000000000000000000", "00000000000000000042"],
    ]);
}

#[test]
fn no_digit_of_a_number_is_lost() {
    assert_shown(&[
        ["123456789012", "General", "123456789012"],
        ["1.2E+11", "General", "120000000000"],
        ["1234567890123456", "General", "1234567890123456"],
        ["120000000000", "[Red]General", "120000000000"],
        ["120000000000", "General;General", "120000000000"],
        ["0.30000000000000004", "General", "0.3"],
        ["41.99999999999999", "00000", "00042"],
        ["120000000000", "0.00E+00", "120000000000"],
        ["42.6", "00000", "42.6"],
        ["1204", "#,", "1204"],
        ["42", ";;;", "42"],
    ]);
}

#[test]
fn dates_are_written_in_iso_form() {
    assert_shown(&[
        ["47514", "dd/mm/yy", "2030-01-31"],
        ["47514", "[$-409]mmmm\\ d\\,\\ yyyy;@", "2030-01-31"],
        [
            "47514",
            "[$-F800]dddd\\,\\ mmmm\\ dd\\,\\ yyyy",
            "2030-01-31",
        ],
        ["47514", r#"yyyy"年"m"月"d"日""#, "2030-01-31"],
        ["47514", "YYYY-MM-DD", "2030-01-31"],
        ["47514", "m/d/yy h:mm", "2030-01-31 00:00:00"],
        ["47514.75", "dd/mm/yy", "2030-01-31 18:00:00"],
        ["47514.7499999999", "m/d/yy h:mm", "2030-01-31 18:00:00"],
        ["0.75", "h:mm", "18:00:00"],
        ["1.5", "[h]:mm", "36:00:00"],
        ["1", "yyyy-mm-dd", "1900-01-01"],
        ["-1", "yyyy-mm-dd", "-1"],
        ["1893456000", "yyyy-mm-dd", "1893456000"],
    ]);
}

#[test]
fn dates_may_count_from_1904_or_be_stored_as_text() {
    let from_1904 = number_in_format("46052", "d/m/yy").settings(r#"<workbookPr date1904="1"/>"#);
    assert_eq!(from_1904.lines(), ["2030-01-31"]);

    let row = r#"<row><c s="1" t="d"><v>2030-01-31T00:00:00</v></c></row>"#;
    let as_text = Parts::with_rows(row).format("d/m/yy");
    assert_eq!(as_text.lines(), ["2030-01-31"]);
}

#[test]
fn built_in_chinese_dates_are_dates() {
    let styles = r#"<styleSheet><cellXfs><xf/><xf numFmtId="31"/></cellXfs></styleSheet>"#;
    let parts = number_in_format("47514", "").set("xl/styles.xml", styles);
    assert_eq!(parts.lines(), ["2030-01-31"]);
}

#[test]
fn text_takes_the_literals_of_a_text_format_only() {
    let row = r#"<row><c s="1" t="inlineStr"><is><t>menu</t></is></c></row>"#;
    let shown = |code| Parts::with_rows(row).format(code).lines();
    assert_eq!(shown(r#""go-"@"#), ["go-menu"]);
    assert_eq!(shown(r#"0;0;0;@"-2""#), ["menu-2"]);
    assert_eq!(shown(r#""A-"000"#), ["menu"]);
    assert_eq!(shown("d/m/yy;@"), ["menu"]);
}

#[test]
fn every_kind_of_value_is_read() {
    let strings = "<sst><si/><si><r><t>ri</t></r><r><t>ch</t></r><rPh><t>x</t></rPh></si></sst>";
    let cells = r#"<c t="s"><v>1</v></c><c t="b"><v>1</v></c><c t="e"><v>#REF!</v></c>"#;
    let row = format!("<row>{cells}{}</row>", text_cell("a_x000D_b &amp; c"));
    let parts = Parts::with_rows(&row).set("xl/sharedStrings.xml", strings);
    assert_eq!(parts.lines(), ["rich | TRUE | #REF! | a\rb & c"]);
}

#[test]
fn a_formula_shows_its_result_or_else_its_text() {
    let rows = r#"<row><c><f>1+1</f><v>2</v></c><c><f>1-1</f><v>0</v></c></row>
        <row><c t="str"><f>""</f><v></v></c><c><f>"go-"&amp;A2</f><v/></c></row>"#;
    let parts = Parts::with_rows(rows);
    assert_eq!(parts.lines(), ["2 | 0", r#" | ="go-"&A2"#]);

    let never_computed = parts.settings(r#"<calcPr fullCalcOnLoad="1"/>"#);
    assert_eq!(never_computed.lines()[0], "2 | =1-1");
}

#[test]
fn no_format_code_causes_a_panic() {
    let pieces = "0 0000000000 # ? . , % ; @ E+ / \" \\ _ * - [ ] [h] [>5] [$€-407] General y m d \
        s .000 s.0000000000 AM/PM B2 年";
    let pieces: Vec<&str> = pieces.split(' ').collect();
    let numbers = [0.0, -7.0, 0.5, 1e-300, 47514.75, 9e15, 1e308, f64::NAN];
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..20_000 {
        let code: String = (0..random.usize(1..12))
            .map(|_| pieces[random.usize(..pieces.len())])
            .collect();
        let outcome = std::panic::catch_unwind(|| {
            let format = Format::parse(&code, Epoch::Year1900);
            for value in numbers.map(DataRef::Float) {
                format.show(&value);
                format.format_date(&value);
            }
        });
        assert!(outcome.is_ok(), "{code}");
    }
}

#[test]
fn a_date_is_also_given_as_its_format_shows_it() {
    for (code, shown) in [
        ("mmdd", Some("0305")),
        ("mmm-yy", Some("Mar-27")),
        ("mm-dd-yy", None),
    ] {
        let rows = number_in_format("46451", code).read().unwrap();
        assert_eq!(rows[0].cells, ["2027-03-05"]);
        assert_eq!(
            rows[0]
                .formatted_dates
                .first()
                .map(|date| date.text.as_str()),
            shown
        );
    }
}

#[test]
fn a_merged_cell_counts_for_each_of_its_rows() {
    let first = format!("<row>{}{}</row>", text_cell("a"), text_cell("merged"));
    let rows = format!(
        "{first}<row>{}</row><row>{}</row>",
        text_cell("b"),
        text_cell("c")
    );
    let merges = r#"<mergeCells><mergeCell ref="B1:B2"/></mergeCells>"#;
    let sheet = format!("<worksheet><sheetData>{rows}</sheetData>{merges}</worksheet>");
    let lines = Parts::with_rows("").set(SHEET_PATH, &sheet).lines();
    assert_eq!(lines, ["a | merged", "b | merged", "c"]);
}
