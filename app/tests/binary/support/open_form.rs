//! A form that is left open in a tab: it is parsed from a page, and later posts what a browser
//! would.

use super::{Browser, Page};

/// A form's action and current values, with the browser that will post it.
#[derive(Clone)]
pub struct OpenForm {
    browser: Browser,
    action: String,
    fields: Vec<Field>,
}

/// One name and value that a form posts. A name may occur more than once.
#[derive(Clone)]
struct Field {
    name: String,
    value: String,
}

/// A save that was refused because someone else had changed the same field meanwhile.
pub struct Conflict {
    /// The value that the other side saved, as the page words it.
    pub stored: String,
    /// The value that this form sent, as the page words it.
    pub typed: String,
    /// The form as it came back. Saving it overwrites the stored value.
    pub form: OpenForm,
}

impl OpenForm {
    /// Opens `path`, and takes the first form whose markup holds `marker`.
    #[track_caller]
    pub fn at(browser: &Browser, path: &str, marker: &str) -> Self {
        Self::on(browser, &browser.get(path), marker)
    }

    /// Takes the first form on `page` whose markup holds `marker`.
    #[track_caller]
    pub fn on(browser: &Browser, page: &Page, marker: &str) -> Self {
        let form = page
            .forms()
            .find(|form| form.contains(marker))
            .unwrap_or_else(|| panic!("no {marker} in {page:?}"));
        let fields = form
            .match_indices('<')
            .filter_map(|(start, _)| parse_control(&form[start..]))
            .collect();
        Self {
            browser: browser.clone(),
            action: attribute(form, "action").unwrap(),
            fields,
        }
    }

    /// Returns the value of a field, or an empty string if the form would not post it.
    pub fn value(&self, name: &str) -> &str {
        self.fields
            .iter()
            .find(|field| field.name == name)
            .map_or("", |field| &field.value)
    }

    /// Returns all values of a field, apart from empty ones.
    pub fn values(&self, name: &str) -> Vec<&str> {
        self.fields
            .iter()
            .filter(|field| field.name == name && !field.value.is_empty())
            .map(|field| field.value.as_str())
            .collect()
    }

    /// Sets these fields, replacing every value that the form holds under their names.
    pub fn fill(mut self, typed: &[(&str, &str)]) -> Self {
        self.fields
            .retain(|field| typed.iter().all(|(name, _)| *name != field.name));
        for &(name, value) in typed {
            self.fields.push(Field {
                name: name.to_owned(),
                value: value.to_owned(),
            });
        }
        self
    }

    /// Posts the form, and returns the response whatever it is.
    pub fn send(&self) -> Page {
        let fields: Vec<(&str, &str)> = self
            .fields
            .iter()
            .map(|field| (field.name.as_str(), field.value.as_str()))
            .collect();
        self.browser.post(&self.action, &fields)
    }

    /// Posts the form, and asserts that it was accepted.
    #[track_caller]
    pub fn save(&self) {
        let response = self.send();
        assert_eq!(response.status, 303, "{}", response.html);
    }

    /// Presses a button that does not save, and returns the form as it comes back.
    #[track_caller]
    pub fn press(self, intent: &str) -> Self {
        let page = self.clone().fill(&[("intent", intent)]).send();
        assert_eq!(page.status, 200, "{}", page.html);
        Self::on(&self.browser, &page, "name=\"shown\"")
    }

    /// Posts the form, and asserts that it was refused for a conflict at `input`.
    #[track_caller]
    pub fn conflict_at(&self, input: &str) -> Conflict {
        let page = self.send();
        assert!(
            page.status == 422 && page.html.contains("Nothing was saved"),
            "{page:?}"
        );
        let marker = format!("id=\"{input}-clash\"");
        let notice = page.between(&marker, "</p>");
        let mut values = notice
            .split("<bdi>")
            .skip(1)
            .map(|rest| unescape(rest.split('<').next().unwrap()));
        Conflict {
            stored: values.next().unwrap(),
            typed: values.next().unwrap(),
            form: Self::on(&self.browser, &page, &marker),
        }
    }
}

/// Returns the field that the element at the start of `html` posts, if it posts one.
fn parse_control(html: &str) -> Option<Field> {
    let (tag, content) = html.split_once('>')?;
    let value = match tag.split(' ').next()? {
        "<input" => match attribute(tag, "type").as_deref() {
            Some("file") => return None,
            Some("checkbox" | "radio") if !tag.contains(" checked") => return None,
            _ => attribute(tag, "value").unwrap_or_default(),
        },
        "<textarea" => unescape(content.split("</textarea>").next()?).replace('\n', "\r\n"),
        "<select" => selected_value(content.split("</select>").next()?)?,
        _ => return None,
    };
    let name = attribute(tag, "name")?;
    Some(Field { name, value })
}

/// Returns the value of the selected option in the content of a `<select>`, or else of its first.
fn selected_value(content: &str) -> Option<String> {
    let options: Vec<&str> = content.split("<option").skip(1).collect();
    let selected = options
        .iter()
        .find(|option| option.split('>').next().unwrap().contains(" selected"));
    let option = selected.or(options.first())?;
    Some(attribute(option, "value").unwrap_or_default())
}

/// Returns the unescaped value of an attribute of the first tag in `tag`.
fn attribute(tag: &str, name: &str) -> Option<String> {
    let (_, rest) = tag.split('>').next()?.split_once(&format!(" {name}=\""))?;
    rest.split('"').next().map(unescape)
}

fn unescape(html: &str) -> String {
    html.replace("&quot;", "\"")
        .replace("&lt;", "<")
        .replace("&gt;", ">")
        .replace("&amp;", "&")
}
