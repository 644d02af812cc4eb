//! Commits → version numbers. Only trees are read, and only those that changed.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use rayon::prelude::*;

use crate::catalog::rules::{self, Globs};
use crate::catalog::{Catalog, SkillSource};
use crate::error::Result;
use crate::limits;
use crate::names::{CommitId, Id, Scope};
use crate::source::{Change, CommitFiles, ContentId, Files, Node, Repository, Tree};

/// What a scope resolves a name to: a skill's git id, and for an overlay also its base's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Content {
    pub own: ContentId,
    pub base: Option<ContentId>,
}

impl Content {
    pub fn of(files: &dyn Files, catalog: &Catalog, skill: &SkillSource) -> Result<Self> {
        Ok(Self {
            own: files.id(&skill.node)?,
            base: catalog.base_of(skill).map(|base| files.id(&base.node)).transpose()?,
        })
    }
}

/// A place where a layer had a skill.
#[derive(Clone, Debug, PartialEq)]
pub struct Sighting {
    pub node: Node,
    pub id: ContentId,
    pub is_overlay: bool,
}

/// What one layer had under one name, from the commit of each position on.
type Timeline = Vec<(usize, Option<Sighting>)>;

#[derive(Default)]
pub struct History {
    /// Oldest first.
    commits: Vec<CommitId>,
    layers: HashMap<Scope, HashMap<String, Timeline>>,
    /// Every tenant that ever had a folder.
    pub tenants: BTreeSet<Id>,
}

/// A change in what a scope resolves a name to.
pub struct Step<'a> {
    pub commit: &'a CommitId,
    /// `None` while the name resolves to nothing.
    pub version: Option<Version<'a>>,
}

#[derive(Clone, Copy)]
pub struct Version<'a> {
    pub number: u32,
    pub content: Content,
    /// The tenant's skill or overlay.
    pub own: Option<&'a Sighting>,
    pub public: Option<&'a Sighting>,
}

impl History {
    /// Walks the first-parent history of `commit`. Of `catalog`, only its folder and `ignore` matter.
    pub fn read(repository: &Repository, commit: &CommitId, catalog: &Catalog) -> Result<Self> {
        let commits = repository.first_parents(commit)?;
        // Each stretch is walked in order, so that the trees of one commit serve as the old ones of the next.
        let stretch = commits.len().div_ceil(rayon::current_num_threads() * 2).max(64);
        let walk = |(number, stretch_of): (usize, &[(CommitId, CommitFiles)])| -> Result<Vec<Vec<Event>>> {
            let mut walk = Walk {
                files: stretch_of[0].1,
                catalog: &catalog.folder,
                ignore: &catalog.ignore,
                recent: HashMap::new(),
                events: Vec::new(),
                visited: 0,
            };
            let mut before = (number * stretch).checked_sub(1).map(|at| commits[at].1.root());
            stretch_of.iter().map(|(_, files)| walk.commit(before.replace(files.root()), files.root())).collect()
        };
        let stretches: Vec<_> = commits.par_chunks(stretch).enumerate().map(walk).collect::<Result<_>>()?;

        let mut history = Self { commits: commits.into_iter().map(|(id, _)| id).collect(), ..Self::default() };
        // A layer may once have had a name twice. A folder wins over a file, and then the first path.
        let mut present: HashMap<(Scope, String), BTreeMap<(bool, String), Sighting>> = HashMap::new();
        for (position, events) in stretches.into_iter().flatten().enumerate() {
            for event in events {
                let (layer, name, sighting, arrives) = match event {
                    Event::Tenant(id) => {
                        history.tenants.insert(id);
                        continue;
                    }
                    Event::Skill { layer, name, sighting, arrives } => (layer, name, sighting, arrives),
                };
                let places = present.entry((layer.clone(), name.clone())).or_default();
                let key = (!sighting.node.is_folder(), sighting.node.path.clone());
                drop(if arrives { places.insert(key, sighting) } else { places.remove(&key) });
                let timeline = history.layers.entry(layer).or_default().entry(name).or_default();
                timeline.pop_if(|(at, _)| *at == position);
                timeline.push((position, places.values().next().cloned()));
            }
        }
        Ok(history)
    }

    fn timeline(&self, layer: &Scope, name: &str) -> &[(usize, Option<Sighting>)] {
        self.layers.get(layer).and_then(|names| names.get(name)).map_or(&[], Vec::as_slice)
    }

    /// Whether a tenant's numbers for a name can differ from the public ones.
    pub fn diverges(&self, scope: &Scope, name: &str) -> bool {
        *scope != Scope::Public && !self.timeline(scope, name).is_empty()
    }

    /// Each change in what a scope resolves a name to, oldest first. Contents are numbered by first appearance.
    pub fn steps(&self, scope: &Scope, name: &str) -> Vec<Step<'_>> {
        let mut publics = self.timeline(&Scope::Public, name).iter().peekable();
        let mut owns = if *scope == Scope::Public { &[] } else { self.timeline(scope, name) }.iter().peekable();
        let (mut public, mut own, mut last) = (None, None, None);
        let (mut numbers, mut steps) = (HashMap::new(), Vec::new());
        while let Some(position) = [publics.peek(), owns.peek()].into_iter().flatten().map(|(at, _)| *at).min() {
            public = publics.next_if(|(at, _)| *at == position).map_or(public, |(_, sighting)| sighting.as_ref());
            own = owns.next_if(|(at, _)| *at == position).map_or(own, |(_, sighting)| sighting.as_ref());
            let content = match (own, public) {
                (Some(overlay), base) if overlay.is_overlay => {
                    base.map(|base| Content { own: overlay.id, base: Some(base.id) })
                }
                _ => own.or(public).map(|whole| Content { own: whole.id, base: None }),
            };
            if std::mem::replace(&mut last, content) != content {
                let next = numbers.len() as u32 + 1;
                let version = content.map(|content| Version {
                    number: *numbers.entry(content).or_insert(next),
                    content,
                    own,
                    public,
                });
                steps.push(Step { commit: &self.commits[position], version });
            }
        }
        steps
    }

    /// The number that `content` has, or would get if it were committed next.
    pub fn version(&self, scope: &Scope, name: &str, content: Content) -> u32 {
        let steps = self.steps(scope, name);
        let versions = || steps.iter().filter_map(|step| step.version);
        let known = versions().find(|version| version.content == content).map(|version| version.number);
        known.unwrap_or_else(|| versions().map(|version| version.number).max().unwrap_or(0) + 1)
    }
}

enum Event {
    Tenant(Id),
    Skill { layer: Scope, name: String, sighting: Sighting, arrives: bool },
}

/// Compares one commit's catalog with the one before.
struct Walk<'a> {
    files: CommitFiles<'a>,
    catalog: &'a str,
    ignore: &'a Globs,
    /// The last tree read at each path.
    recent: HashMap<String, Tree>,
    events: Vec<Event>,
    visited: usize,
}

impl Walk<'_> {
    fn commit(&mut self, old: Option<Node>, new: Node) -> Result<Vec<Event>> {
        self.visited = 0;
        let mut change = Change { old, new: Some(new) };
        for name in self.catalog.split('/').filter(|name| !name.is_empty()) {
            change = self.compare(&change, |old, new| child(old, new, name))?;
        }
        if change.old != change.new {
            let (old, new, tenants) = self.compare(&change, |old, new| {
                (public_layer(old, &change.old), public_layer(new, &change.new), child(old, new, "tenants"))
            })?;
            self.folder(&Scope::Public, Change { old, new }, 0)?;
            for tenant in self.compare(&tenants, Tree::changes)? {
                let Some(id) =
                    tenant.new.as_ref().or(tenant.old.as_ref()).and_then(|node| node.name().parse::<Id>().ok())
                else {
                    continue;
                };
                self.events
                    .extend(tenant.new.iter().filter(|node| node.is_folder()).map(|_| Event::Tenant(id.clone())));
                self.folder(&Scope::Tenant(id), tenant, 0)?;
            }
        }
        Ok(std::mem::take(&mut self.events))
    }

    /// Looks at both sides of a change as trees. An unchanged folder has two empty ones.
    fn compare<T>(&mut self, change: &Change, look: impl FnOnce(&Tree, &Tree) -> T) -> Result<T> {
        if change.old == change.new {
            return Ok(look(&Tree::default(), &Tree::default()));
        }
        let recent = change
            .old
            .as_ref()
            .and_then(|old| self.recent.remove(&old.path))
            .filter(|tree| tree.is(change.old.as_ref()));
        let old = recent.map_or_else(|| self.files.tree(change.old.as_ref()), Ok)?;
        let new = self.files.tree(change.new.as_ref())?;
        let seen = look(&old, &new);
        if let (Some(node), Some(_)) = (&change.new, &change.old) {
            self.recent.insert(node.path.clone(), new);
        }
        Ok(seen)
    }

    /// Records the skills that leave and arrive at or below a folder. At depth 0 it is the layer itself.
    fn folder(&mut self, layer: &Scope, change: Change, depth: usize) -> Result<()> {
        self.visited += 1;
        if depth > limits::FOLDER_DEPTH || self.visited > limits::TREE_ENTRIES {
            return Ok(());
        }
        let in_tenant = *layer != Scope::Public;
        let entry = |tree: &Tree| {
            let candidates = if depth == 0 { Vec::new() } else { tree.select(rules::is_entry_name) };
            rules::entry_file(&candidates, in_tenant).map(|(entry, is_overlay)| (entry.clone(), is_overlay))
        };
        // When a catalog gains or loses its layers, the public layer is another folder, and nothing in it carries over.
        if let (Some(old), Some(new)) = (&change.old, &change.new)
            && old.path != new.path
        {
            self.folder(layer, Change { old: change.old, new: None }, depth)?;
            return self.folder(layer, Change { old: None, new: change.new }, depth);
        }
        let (old_entry, new_entry, children) = self.compare(&change, |old, new| {
            let (old_entry, new_entry, empty) = (entry(old), entry(new), Tree::default());
            let children =
                if old_entry.is_some() { &empty } else { old }.changes(if new_entry.is_some() { &empty } else { new });
            (old_entry, new_entry, children)
        })?;
        for (node, entry, arrives) in [(&change.old, old_entry, false), (&change.new, new_entry, true)] {
            if let (Some(node), Some((entry, is_overlay))) = (node, entry) {
                self.record(layer, node, &entry, is_overlay, arrives)?;
            }
        }
        for child in children {
            for (node, arrives) in [(&child.old, false), (&child.new, true)] {
                if let Some(file) = node.as_ref().filter(|node| depth == 0 && node.is_file()) {
                    self.record(layer, file, file, false, arrives)?;
                }
            }
            if [&child.old, &child.new].into_iter().flatten().any(Node::is_folder) {
                self.folder(layer, child, depth + 1)?;
            }
        }
        Ok(())
    }

    fn record(&mut self, layer: &Scope, node: &Node, entry: &Node, is_overlay: bool, arrives: bool) -> Result<()> {
        let counts = !self.ignore.covers(entry.below(self.catalog)) && (!is_overlay || *layer != Scope::Public);
        if let Some(name) = rules::skill_name(node).filter(|_| counts) {
            let sighting = Sighting { node: node.clone(), id: self.files.id(node)?, is_overlay };
            self.events.push(Event::Skill { layer: layer.clone(), name: name.to_owned(), sighting, arrives });
        }
        Ok(())
    }
}

fn child(old: &Tree, new: &Tree, name: &str) -> Change {
    let find = |tree: &Tree| tree.select(|found| found == name.as_bytes()).pop();
    Change { old: find(old), new: find(new) }
}

fn public_layer(tree: &Tree, catalog: &Option<Node>) -> Option<Node> {
    let layers = tree.select(|name| name == b"public" || name == b"tenants");
    if rules::is_flat(layers.iter()) {
        catalog.clone()
    } else {
        layers.into_iter().find(|node| node.name() == "public")
    }
}
