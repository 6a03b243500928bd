//! Changes an element into a newer rendering of it, and keeps every node that both have. Those nodes
//! keep their focus, their scroll position, what was typed into them and whether they are open.
//!
//! Children are matched by their `data-key` or `id`, and otherwise by their place and kind. An element
//! with `data-drawn` belongs to the browser, and is left alone.

use wasm_bindgen::JsCast;
use web_sys::{Element, Node};

use super::dom;

/// Morphs each element that `new_page` marks with `data-live` into the element with its id.
pub fn morph_live_parts(new_page: &Element) {
    for new in dom::find_all(new_page, "[data-live]") {
        if let Some(old) = dom::by_id(&new.id()) {
            morph(&old, &new);
        }
    }
}

pub fn morph(old: &Element, new: &Element) {
    if !old.has_attribute("data-drawn") && !old.is_equal_node(Some(new)) {
        copy_attributes(old, new);
        morph_children(old, children_of(new));
    }
}

/// Makes `new_children` the children of `parent`.
pub fn morph_children(parent: &Element, new_children: Vec<Node>) {
    let new_identities: Vec<Identity> = new_children.iter().map(Identity::of).collect();
    let mut old_children = Vec::new();
    for node in children_of(parent) {
        let identity = Identity::of(&node);
        if new_identities.contains(&identity) {
            old_children.push(Child { node, identity });
        } else {
            _ = parent.remove_child(&node);
        }
    }

    for (index, (new, identity)) in new_children.iter().zip(&new_identities).enumerate() {
        // Moving a node takes the focus from it, so nodes in the way go if nothing later needs them.
        let later = &new_identities[index..];
        while let Some(first) = old_children.first()
            && !later.contains(&first.identity)
        {
            _ = parent.remove_child(&old_children.remove(0).node);
        }
        let next_old = old_children.first().map(|child| child.node.clone());
        let position = old_children
            .iter()
            .position(|child| child.identity == *identity);
        // Without a key, a later node of the same kind is another node.
        let Some(position) = position.filter(|position| *position == 0 || identity.has_key) else {
            _ = parent.insert_before(new, next_old.as_ref());
            continue;
        };
        let old = old_children.remove(position).node;
        if position > 0 {
            _ = parent.insert_before(&old, next_old.as_ref());
        }
        morph_node(&old, new);
    }
    for child in old_children {
        _ = parent.remove_child(&child.node);
    }
}

struct Child {
    node: Node,
    identity: Identity,
}

/// What two nodes must share for one to be morphed into the other.
#[derive(PartialEq)]
struct Identity {
    text: String,
    has_key: bool,
}

impl Identity {
    fn of(node: &Node) -> Self {
        let name = node.node_name();
        let Some(element) = node.dyn_ref::<Element>() else {
            return Self {
                text: name,
                has_key: false,
            };
        };
        let key = element
            .get_attribute("data-key")
            .or_else(|| element.get_attribute("id"));
        let has_key = key.is_some();
        let detail = key.unwrap_or_else(|| {
            ["class", "name", "type"]
                .map(|name| dom::attribute(element, name))
                .join(" ")
        });
        Self {
            text: format!("{name} {detail}"),
            has_key,
        }
    }
}

fn morph_node(old: &Node, new: &Node) {
    if let Some(old) = old.dyn_ref() {
        morph(old, new.unchecked_ref());
    } else if old.node_value() != new.node_value() {
        old.set_node_value(new.node_value().as_deref());
    }
}

/// Lists the child nodes, apart from the comments that Leptos puts between them.
fn children_of(parent: &Element) -> Vec<Node> {
    let nodes = parent.child_nodes();
    (0..nodes.length())
        .filter_map(|index| nodes.item(index))
        .filter(|node| node.node_type() != Node::COMMENT_NODE)
        .collect()
}

/// The server may open a `details` element, but only the user closes one.
fn copy_attributes(old: &Element, new: &Element) {
    for name in attribute_names(old) {
        if !new.has_attribute(&name) && name != "open" {
            _ = old.remove_attribute(&name);
        }
    }
    for name in attribute_names(new) {
        let value = dom::attribute(new, &name);
        if old.get_attribute(&name).as_ref() != Some(&value) {
            dom::set(old, &name, &value);
        }
    }
}

fn attribute_names(element: &Element) -> Vec<String> {
    let names = element.get_attribute_names();
    names.iter().filter_map(|name| name.as_string()).collect()
}
