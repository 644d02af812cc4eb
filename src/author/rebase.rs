//! `rebase`: three-way merge the public changes since `based-on` into overrides.

use std::collections::BTreeMap;

use serde::Serialize;
use similar::TextMerge;

use super::{Desk, Edits, shipped, with_line_ends_of};
use crate::catalog::{SkillSource, skill};
use crate::error::{Error, Result};
use crate::format::bundle::File;
use crate::names::{FilePath, Id, SKILL_FILE, Scope};
use crate::source::{Files, Project};
use crate::text;

#[derive(Serialize)]
pub struct Rebased {
    pub skill: String,
    pub scope: Scope,
    /// `merged`, `conflict`, `current`, `untracked` (it has no `based-on`) or `failed`.
    pub outcome: &'static str,
    /// The files with markers, or why it failed.
    pub details: Vec<String>,
    /// The new base is in no commit yet, and the next `rebase` can only merge from one that is.
    #[serde(skip)]
    pub base_is_uncommitted: bool,
}

pub fn rebase(project: &Project, name: Option<&str>, tenant: Option<&Id>) -> Result<Vec<Rebased>> {
    let desk = Desk::open(project)?;
    let only = desk.catalog.scope(tenant)?;
    let name = name.map(|name| desk.catalog.unalias(name));
    let (mut report, mut edits, mut touched) = (Vec::new(), Edits::default(), Vec::new());
    for (id, own) in desk.catalog.tenants.iter().filter(|(id, _)| only.tenant().is_none_or(|only| only == *id)) {
        let (scope, mut bases) = (Scope::Tenant(id.clone()), Vec::new());
        let chosen = own
            .layer
            .values()
            .map(|id| &desk.catalog.skills[*id])
            .filter(|ours| !ours.is_overlay && name.is_none_or(|name| name == &*ours.name));
        for ours in chosen {
            let public = desk
                .own(&Scope::Public, &ours.name)
                .map(|public| desk.files.id(&public.node).map(|id| (public, id)))
                .transpose()?;
            let (outcome, details) = match (own.settings.based_on.get(&*ours.name), public) {
                (None, None) => continue,
                (None, Some(_)) => ("untracked", Vec::new()),
                (Some(_), None) => ("failed", vec!["the public skill is gone".into()]),
                (Some(base), Some((_, current))) if current.starts_with(base) => ("current", Vec::new()),
                (Some(base), Some((public, current))) => match merge_skill(&desk, base, ours, public, &mut edits) {
                    Ok(conflicts) => {
                        bases.push((&*ours.name, Some(current)));
                        touched.push(&*ours.node.path);
                        (if conflicts.is_empty() { "merged" } else { "conflict" }, conflicts)
                    }
                    Err(error) => ("failed", vec![error.to_string()]),
                },
            };
            let rebased_onto = public.filter(|_| matches!(outcome, "merged" | "conflict"));
            let base_is_uncommitted =
                rebased_onto.is_some_and(|(public, _)| desk.require_committed([&*public.node.path]).is_err());
            report.push(Rebased {
                skill: ours.name.to_string(),
                scope: scope.clone(),
                outcome,
                details,
                base_is_uncommitted,
            });
        }
        if !bases.is_empty() {
            desk.record_bases(&scope, &bases, &mut edits)?;
        }
    }
    if let Some(name) = name.filter(|_| report.is_empty()) {
        desk.public(name)?;
    }
    desk.require_committed(touched)?;
    edits.apply(&project.root).map(|()| report)
}

/// Plans one override's merge, and returns the files that will have conflicts.
fn merge_skill(
    desk: &Desk,
    base: &str,
    ours: &SkillSource,
    public: &SkillSource,
    edits: &mut Edits,
) -> Result<Vec<String>> {
    let (repository, files) = (desk.project.repository()?, &desk.files);
    let lost = || {
        Error::refused(format!(
            "its base {base} is not in this clone. If it is shallow, fetch the rest; if that version was never committed or was squashed away, set `based-on` to the nearest earlier one, from `git rev-parse COMMIT:{}`",
            public.node.path
        ))
    };
    let committed = repository.files(&repository.commit("HEAD")?)?;
    let base = SkillSource::at(
        &committed,
        &ours.name,
        &Scope::Public,
        &repository.node(base, &public.node.path).ok_or_else(lost)?,
    )?
    .ok_or_else(lost)?;

    // Base, ours and theirs. Ours is taken as written, so that lines nobody touched stay as they are.
    let mut versions: BTreeMap<FilePath, [Option<File>; 3]> = BTreeMap::new();
    let mut own = shipped(files, ours, None)?.files;
    for file in own.iter_mut().filter(|file| &*file.path == SKILL_FILE && ours.entry.is_file()) {
        file.bytes = files.read(&ours.entry)?;
    }
    for (side, list) in
        [shipped(&committed, &base, None)?.files, own, shipped(files, public, None)?.files].into_iter().enumerate()
    {
        for file in list {
            let slot = &mut versions.entry(file.path.clone()).or_default()[side];
            *slot = Some(file);
        }
    }
    // A single file becomes a folder if the public skill brings more.
    let moves =
        !ours.node.is_folder() && versions.values().any(|[base, ours, theirs]| ours.is_none() && base != theirs);
    let folder = if ours.node.is_folder() {
        ours.node.path.clone()
    } else {
        format!("{}/{}", desk.catalog.layer_folder(&ours.layer), ours.name)
    };
    edits.remove.extend(
        skill::leaves(files, ours, &mut Vec::new())?.into_iter().flatten().filter(|_| moves).map(|leaf| leaf.path),
    );

    let mut conflicts = Vec::new();
    for (path, [base, own, theirs]) in versions {
        let mut at = if &*path == SKILL_FILE && !moves { ours.entry.path.clone() } else { format!("{folder}/{path}") };
        let (merged, conflict) = merge_file([base.as_ref(), own.as_ref(), theirs.as_ref()], &ours.layer.to_string());
        if conflict == Conflict::Binary {
            at += ".conflict";
        } else if merged == own && !moves {
            continue;
        } else if own.is_some() && !moves {
            edits.remove.insert(at.clone());
        }
        edits.write.extend(
            merged
                .map(|File { bytes, executable, .. }| (at.clone(), super::edits::Content::File { bytes, executable })),
        );
        conflicts.extend((conflict != Conflict::None).then_some(at));
    }
    Ok(conflicts)
}

#[derive(PartialEq)]
enum Conflict {
    None,
    Marked,
    /// Ours is kept, and the merged file is a note with markers, which fails `check` until it is deleted.
    Binary,
}

/// Whichever side changed, unless both did and differently.
fn pick<T: PartialEq>([base, ours, theirs]: [T; 3]) -> Option<T> {
    if base == theirs || ours == theirs { Some(ours) } else { (base == ours).then_some(theirs) }
}

fn merge_file(sides: [Option<&File>; 3], label: &str) -> (Option<File>, Conflict) {
    let Some(known) = sides[1].or(sides[2]) else { return (None, Conflict::None) };
    let executable = pick(sides.map(|file| file.map(|file| file.executable))).flatten().unwrap_or(known.executable);
    let file = |bytes: Vec<u8>| File { path: known.path.clone(), bytes, executable };
    if let Some(bytes) = pick(sides.map(|file| file.map(|file| &file.bytes))) {
        return (bytes.cloned().map(file), Conflict::None);
    }
    let marked = |ours: &str, theirs: &str| {
        let line =
            |text: &str| if text.is_empty() || text.ends_with('\n') { text.to_owned() } else { format!("{text}\n") };
        format!("<<<<<<< {label}\n{}=======\n{}>>>>>>> public\n", line(ours), line(theirs))
    };
    let [Ok(base), Ok(ours), Ok(theirs)] = sides.map(|file| text::decode(file.map_or(&[], |file| &file.bytes))) else {
        let note = marked(
            &format!("Your {} was kept.", known.path),
            "The public one changed too. Copy it here if you want it, then delete this file.",
        );
        return (Some(File { executable: false, ..file(note.into_bytes()) }), Conflict::Binary);
    };
    let mut merge = TextMerge::from_lines(&*base, &*ours, &*theirs);
    let (text, conflicted) = match sides {
        // One side deleted what the other changed.
        [_, None, _] | [_, _, None] => (marked(&ours, &theirs), true),
        _ => (merge.labels("base", label, "public").to_string(), merge.is_conflicted()),
    };
    (Some(file(with_line_ends_of(&known.bytes, &text))), if conflicted { Conflict::Marked } else { Conflict::None })
}
