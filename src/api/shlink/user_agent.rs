//! Describes a visitor in the form of a `User-Agent`, since Shlink's clients parse that for their
//! charts. Duan does not keep the real one, so this has the stored names and no versions.

use crate::model::clicks::click::UNKNOWN;
use crate::model::clicks::{Click, Dimension};

pub(super) fn describe(click: &Click) -> String {
    if click.is_bot {
        return click.value(Dimension::Bot).to_owned();
    }
    let device = click.value(Dimension::Device);
    let system = match click.value(Dimension::System) {
        "Windows" => "Windows NT",
        "macOS" => "Macintosh",
        "iOS" if device == "tablet" => "iPad",
        "iOS" => "iPhone",
        "ChromeOS" => "CrOS",
        "HarmonyOS" => "OpenHarmony",
        other => other,
    };
    let browser = match click.value(Dimension::Browser) {
        UNKNOWN => "",
        "Edge" => "Edg/",
        "Internet Explorer" => "MSIE",
        "Samsung Internet" => "SamsungBrowser",
        "WeChat" => "MicroMessenger",
        other => other,
    };
    format!("Mozilla/5.0 ({system}; {device}) {browser}")
        .trim_end()
        .to_owned()
}
