//! The page in front of a task. It follows the browser's snapshots, so that a handle can be resolved to an element.
//!
//! A page lives in memory only. A step keeps its `Scene`, which has no handle and none of the page's data.

pub mod aim;
pub mod label;
pub mod location;
pub mod snapshot;

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::call::{Call, Effect, Mention, path};
use super::feature::Feature;
use super::personal::Personal;
use super::secret::MASK;
use super::{Step, rows};
use aim::{Aim, Gesture};
use snapshot::{Element, Extent, Snapshot};

/// How many of a page's controls a TIP's exception can be chosen from.
const MOST_FEATURED: usize = 16;
/// No menu is longer.
pub const MOST_REVEALED: usize = 40;
/// More than a whole snapshot can hold. Only a long series of changes gets there, and starts afresh.
const MOST_ELEMENTS: usize = 8_192;

/// What a step met on a page.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Scene {
    pub page: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub aims: Vec<Aim>,
    /// What was in front of the agent as it aimed.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub features: Vec<Feature>,
    /// A control's label, and those of the controls that this result shows it to have opened.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub revealed: Option<(String, Vec<String>)>,
}

impl Scene {
    pub fn is_covered(&self) -> bool {
        self.features.contains(&Feature::Covered)
    }

    /// Whether each element aimed at is known by name, so that the call means the same in any snapshot.
    pub fn is_named(&self) -> bool {
        self.aims.iter().all(|aim| aim.label.is_some())
    }
}

/// One visit to one page.
#[derive(Debug, Default)]
pub struct Page {
    /// Its host and route. Empty until a browser has shown one.
    pub address: String,
    /// How many pages came before it.
    pub visit: usize,
    document: String,
    file: Option<String>,
    elements: Vec<Element>,
    /// The elements that have been seen without any click to bring them.
    native: FxHashSet<u64>,
    was_seen_whole: bool,
    /// No change has gone unseen since.
    is_current: bool,
    /// The latest control used, unless that was to get rid of a dialog.
    used: Option<Arc<str>>,
    /// That control has brought others into view.
    has_opened: bool,
    /// Nothing has been done to it but to close dialogs.
    is_as_loaded: bool,
    /// The latest dialog that came by itself.
    dialog: Option<(String, Dialog)>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Dialog {
    Open,
    /// Something was done that may have closed it.
    Answered,
    Closed,
    /// It was closed, and came again.
    Back,
}

impl Page {
    /// Reads a call to the browser against this page. Its arguments lose their handles.
    pub fn read_call(&self, tool: &str, args: &mut Value, call: &mut Call) {
        let Some(gesture) = aim::gesture(tool, call.language) else { return };
        if let Some(Value::String(url)) = args.get_mut("url") {
            *url = path::without_queries(url).into_owned();
        }
        if let (Gesture::Loads, Some(url)) = (gesture, args["url"].as_str()) {
            // A browser shows any address, so that it loads proves nothing.
            call.mentions.clear();
            call.action = format!("{tool} {}", label::page(url));
        }
        if gesture == Gesture::Loads || (self.address.is_empty() && !aim::is_browser(tool)) {
            return;
        }
        let mut scene = Scene { page: self.address.clone(), ..Scene::default() };
        self.resolve(args, gesture, &mut scene.aims);
        if gesture == Gesture::Looks {
            scene.aims.clear();
        } else {
            call.effect = if gesture == Gesture::Waits { Effect::Reads } else { Effect::Writes };
        }
        // What is typed or chosen on a page is data, and no catalogue's value.
        call.mentions.clear();
        if let Some(aim) = scene.aims.first() {
            scene.features = self.features(aim.in_dialog || gesture == Gesture::Waits);
            if let Some(label) = &aim.label {
                call.action = format!("{tool} {label}");
                call.mentions
                    .extend((!self.shows(label)).then(|| Mention::new(label, location::elements(&self.address))));
            }
        }
        call.scene = Some(scene);
    }

    /// Follows a step, and leaves a summary in the place of its result. Returns whether it showed any of the page.
    /// `whole` says that none of the result was cut.
    pub fn follow(&mut self, step: &mut Step, whole: bool, personal: &Personal) -> bool {
        let gesture = aim::gesture(&step.tool, step.language);
        let aim = step.scene.as_ref().and_then(|scene| scene.aims.first());
        let is_our_file = || self.file.as_ref().is_some_and(|file| step.args.to_string().contains(file));
        if gesture.is_none() && !is_our_file() {
            return false;
        }
        let envelope = rows::value(&step.output);
        let output = envelope.as_ref().and_then(rows::unwrapped).unwrap_or(&step.output);
        // A call's log quotes the element, and what was typed into it.
        if let (Some(aim), Some(failure)) = (aim, &mut step.failure) {
            let is_covered = step.scene.as_ref().is_some_and(Scene::is_covered) || self.has_overlay(aim);
            *failure = aim::failure(output, aim, is_covered).unwrap_or_else(|| failure.clone());
            step.output.clone_from(&failure.signature);
            return false;
        }
        let (was_unknown, is_aimed) = (self.address.is_empty(), aim.is_some());
        match gesture.filter(|_| step.succeeded()) {
            Some(Gesture::Loads) => self.arrive(step.args["url"].as_str().unwrap_or(&self.document.clone())),
            Some(Gesture::Acts) => self.act(aim),
            _ => {}
        }
        let asked = match gesture {
            None | Some(Gesture::Looks) => {
                snapshot::asked(step.args.as_object().into_iter().flat_map(|args| args.keys()))
            }
            _ => Extent::Whole,
        };
        let asked = if asked == Extent::Whole && !whole { Extent::Part } else { asked };
        let mut snapshot =
            if snapshot::is_likely(output) { snapshot::read(output, asked) } else { Snapshot::default() };
        for element in snapshot.shown.iter_mut().filter(|element| !element.within.in_data) {
            element.is_personal = label::may_be_name(&element.label) && personal.is_in(&element.label);
        }
        if let Some(url) = snapshot.url.filter(|url| label::document(url) != self.document) {
            self.arrive(url);
            // An earlier task may have left the page in any state.
            self.is_as_loaded = !(was_unknown && gesture == Some(Gesture::Acts));
        }
        let is_shown = snapshot.extent != Extent::Nothing;
        let has_tree = is_shown || snapshot.file.is_some();
        if has_tree && !self.address.is_empty() {
            let revealed = self.see(snapshot);
            self.is_current &= whole;
            let scene = step.scene.get_or_insert_with(|| Scene { page: self.address.clone(), ..Scene::default() });
            scene.revealed = revealed;
        }
        if has_tree || is_aimed {
            step.output = format!("Page {}", self.address);
        } else if gesture.is_some() {
            step.output = path::without_queries(&step.output).into_owned();
        }
        is_shown && !self.address.is_empty()
    }

    pub fn controls(&self) -> impl Iterator<Item = &Element> {
        self.elements.iter().filter(|element| element.is_control())
    }

    pub fn shows(&self, label: &str) -> bool {
        self.controls().any(|element| element.label == label)
    }

    /// Whether all of the page is known, as it is now.
    pub fn is_known(&self) -> bool {
        self.is_current && !self.elements.iter().any(|element| element.kind == "progressbar" && !element.within.in_data)
    }

    /// Whether whatever is at a location would be in view now.
    pub fn would_show(&self, location: &str) -> bool {
        self.is_known() && self.has_led_to(location)
    }

    /// Whether the agent has done what it takes to bring a location into view.
    pub fn has_led_to(&self, location: &str) -> bool {
        !location::is_per_record(location)
            && match location::opener(location) {
                Some(opener) => !opener.is_empty() && self.has_opened && self.used.as_deref() == Some(opener),
                // A dialog may hide all else from the tree.
                None => {
                    self.is_as_loaded
                        && (!self.was_seen_whole || self.controls().any(|element| !element.within.in_dialog))
                }
            }
    }

    /// What is in front of the agent. A dialog is in the way of nothing that is `past_dialog`.
    pub fn features(&self, past_dialog: bool) -> Vec<Feature> {
        let dialog = self.dialog.iter().filter(|_| !past_dialog);
        let covered = dialog.clone().filter(|(_, state)| *state == Dialog::Open).map(|_| Feature::Covered);
        let own = self.controls().filter(|element| !element.within.in_dialog && !element.within.in_data);
        let labels = own.filter_map(Element::name).filter(|label| !label::may_be_name(label));
        let shown = labels.take(MOST_FEATURED).map(|label| Feature::Shows(label.to_owned()));
        let named = dialog.map(|(name, _)| Feature::Dialog(name.clone()));
        named.chain(covered).chain([Feature::On(self.address.clone())]).chain(shown).collect()
    }

    /// About how much memory it holds.
    pub fn bytes(&self) -> usize {
        self.elements.len() * 2 * size_of::<Element>()
    }

    /// An overlay that has no dialog role shows only by its spinner, or by the control that would get rid of it.
    fn has_overlay(&self, aim: &Aim) -> bool {
        let is_sign = |element: &Element| {
            element.kind == "progressbar"
                || (label::dismisses(&element.label) && aim.label.as_ref() != Some(&element.label))
        };
        self.elements.iter().any(|element| !element.within.in_data && !element.within.in_navigation && is_sign(element))
    }

    fn arrive(&mut self, url: &str) {
        let address = Some(label::page(url)).filter(|address| url.contains("://") && !address.contains(MASK));
        let (address, document) = (address.unwrap_or_default(), label::document(url));
        *self = Self { address, document, visit: self.visit + 1, is_as_loaded: true, ..Self::default() };
    }

    fn act(&mut self, aim: Option<&Aim>) {
        self.has_opened = false;
        match &mut self.dialog {
            Some((_, state)) if *state != Dialog::Closed && aim.is_none_or(|aim| aim.in_dialog) => {
                *state = if *state == Dialog::Open { Dialog::Answered } else { *state };
                self.used = None;
            }
            _ => {
                self.used = Some(aim.and_then(|aim| aim.label.as_deref()).unwrap_or_default().into());
                self.is_as_loaded = false;
            }
        }
    }

    fn see(&mut self, snapshot: Snapshot) -> Option<(String, Vec<String>)> {
        let Snapshot { extent, mut shown, gone, file, .. } = snapshot;
        self.file = file.map(str::to_owned).or(self.file.take());
        if extent == Extent::Nothing {
            self.is_current = false;
            return None;
        }
        if matches!(extent, Extent::Part | Extent::Fragment) {
            // What is known of an element is not given up for a poorer view of it.
            let known: FxHashSet<_> = self.elements.iter().map(|element| (&element.handle, &element.label)).collect();
            shown.retain(|element| !known.contains(&(&element.handle, &element.label)));
            self.is_current &= shown.is_empty() && self.used.is_none();
        }
        // A changed line comes without its children, and one of those may have held its label.
        for element in shown.iter_mut().filter(|element| extent == Extent::Changes && element.label.is_empty()) {
            let before = self.elements.iter().find(|known| !known.handle.is_empty() && known.handle == element.handle);
            element.label = before.map(|known| known.label.clone()).unwrap_or_default();
        }
        let revealed = self.attribute(&mut shown, self.was_seen_whole || extent == Extent::Changes);
        if extent == Extent::Whole || self.elements.len() > MOST_ELEMENTS {
            self.elements = shown;
            (self.was_seen_whole, self.is_current) = (true, extent == Extent::Whole);
        } else {
            let replaced: FxHashSet<_> = gone.iter().chain(&shown).map(|element| element.handle.as_str()).collect();
            self.elements.retain(|element| match element.handle.as_str() {
                "" => !gone.iter().any(|other| other.kind == element.kind && other.label == element.label),
                handle => !replaced.contains(handle),
            });
            self.elements.extend(shown);
        }
        // After a click, a part of the page does not tell who opened a dialog.
        if self.is_as_loaded || matches!(extent, Extent::Whole | Extent::Changes) {
            self.watch_dialog();
        }
        self.has_opened |= !revealed.is_empty();
        let opener = self.used.as_deref().filter(|opener| !opener.is_empty() && !revealed.is_empty())?;
        Some((opener.to_owned(), revealed))
    }

    /// Gives each element its opener, and returns the labels of those that the latest control has opened.
    fn attribute(&mut self, shown: &mut [Element], can_tell: bool) -> Vec<String> {
        let opened = self.elements.iter().filter_map(|element| Some((element.opener.as_ref()?, element)));
        let openers: FxHashMap<u64, &Arc<str>> = opened.map(|(opener, element)| (element.identity(), opener)).collect();
        let mut revealed = Vec::new();
        for element in shown {
            let identity = element.identity();
            match (openers.get(&identity), &self.used) {
                (Some(opener), _) => element.opener = Some(Arc::clone(opener)),
                (None, Some(used)) if can_tell && !self.native.contains(&identity) => {
                    element.opener = Some(used.clone());
                    let is_listed = element.is_control() && !element.within.in_data && revealed.len() < MOST_REVEALED;
                    revealed.extend(is_listed.then(|| element.name()).flatten().map(str::to_owned));
                }
                _ if self.native.len() < MOST_ELEMENTS => drop(self.native.insert(identity)),
                _ => {}
            }
        }
        revealed
    }

    /// A dialog that the agent opened is what it came for. One that came by itself is in its way.
    fn watch_dialog(&mut self) {
        let unasked = self.elements.iter().rfind(|element| element.is_dialog() && element.opener.is_none());
        self.dialog = match (unasked.map(|dialog| dialog.name().unwrap_or_default()), self.dialog.take()) {
            (Some(name), Some((known, Dialog::Closed | Dialog::Back))) if name == known => Some((known, Dialog::Back)),
            (Some(name), _) => Some((name.to_owned(), Dialog::Open)),
            (None, known) => known.map(|(name, _)| (name, Dialog::Closed)),
        };
    }
}
