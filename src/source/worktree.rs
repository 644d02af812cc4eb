//! The working tree as `git add -A` would commit it: ignored files are left out, and tracked ones kept.
//!
//! A file that is unchanged since it was staged is read from git, not from disk, so line-end conversion and LFS
//! filters give `check` the same bytes that `build` will see.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use std::{fs, io};

use gix::index::entry::{Flags, Mode, Stat, stat};
use gix::index::fs::Metadata;
use gix::objs::WriteTo;
use gix::objs::tree::EntryKind;
use gix::worktree::stack::state::ignore::Source;

use super::{ContentId, Files, Kind, Node, Repository, join};
use crate::error::{Error, Result, causes};
use crate::{disk, limits};

pub struct Worktree<'a> {
    root: PathBuf,
    git: Option<Git<'a>>,
    listed: Mutex<HashMap<String, Arc<[Node]>>>,
}

struct Git<'a> {
    repository: &'a Repository,
    index: gix::worktree::Index,
    ignores: Mutex<gix::worktree::Stack>,
    trusts_modes: bool,
    converts_line_ends: bool,
}

impl<'a> Worktree<'a> {
    pub(super) fn new(root: &Path, repository: Option<&'a Repository>) -> Result<Self> {
        let open = |repository: &'a Repository| {
            repository.with(|git| {
                if git.workdir().is_none() {
                    return Err(
                        Error::refused("a bare repository has no working tree").help("name a commit, such as HEAD")
                    );
                }
                let failed = |error| {
                    Error::refused(format!("cannot read git's index: {}", causes(&error))).help("run `git status`")
                };
                let index = git.index_or_empty().map_err(failed)?;
                let ignores =
                    git.excludes(&index, None, Source::WorktreeThenIdMappingIfNotSkipped).map_err(failed)?.detach();
                let config = git.config_snapshot();
                let trusts_modes = config.boolean("core.fileMode").unwrap_or(true);
                let converts_line_ends = config.boolean("core.autocrlf").unwrap_or(false);
                Ok(Git { repository, index, ignores: Mutex::new(ignores), trusts_modes, converts_line_ends })
            })
        };
        Ok(Self { root: root.to_owned(), git: repository.map(open).transpose()?, listed: Mutex::default() })
    }

    fn unreadable(&self, node: &Node, error: io::Error) -> Error {
        Error::unreadable(&self.root.join(&node.path), error)
    }

    /// Costs one `stat` for a file, and none for a tracked folder.
    fn node(&self, folder: &Node, entry: &fs::DirEntry) -> io::Result<Option<Node>> {
        let name = entry.file_name().to_string_lossy().into_owned();
        let (path, file_type, git) = (join(&folder.path, &name), entry.file_type()?, self.git.as_ref());
        let is_tracked_folder =
            file_type.is_dir() && git.is_some_and(|git| git.index.path_is_directory(path.as_str().into()));
        if is_tracked_folder {
            return Ok(Some(Node { path, kind: Kind::Folder, id: None }));
        }
        let staged = git.and_then(|git| git.index.entry_by_path(path.as_str().into()));
        if name == ".git" || staged.is_none() && git.is_some_and(|git| git.ignores(&path, file_type.is_dir())) {
            return Ok(None);
        }
        let staged_as = |mode| staged.is_some_and(|staged| staged.mode == mode);
        let metadata = Metadata::from_path_no_follow(&entry.path())?;
        let kind = if file_type.is_dir() {
            let nested = git.is_some() && entry.path().join(".git").exists();
            if nested || staged_as(Mode::COMMIT) { Kind::Submodule } else { Kind::Folder }
        } else if file_type.is_symlink() {
            Kind::Symlink
        } else if file_type.is_file() {
            let has_modes = cfg!(unix) && git.is_none_or(|git| git.trusts_modes);
            Kind::File {
                executable: if has_modes { metadata.is_executable() } else { staged_as(Mode::FILE_EXECUTABLE) },
            }
        } else {
            return Ok(None);
        };
        let unchanged = |staged: &&gix::index::Entry| {
            kind == Kind::Submodule || git.is_some_and(|git| git.is_unchanged(staged, &metadata))
        };
        Ok(Some(Node { path, kind, id: staged.filter(unchanged).map(|staged| ContentId(staged.id)) }))
    }

    /// A folder's entries, empty folders among them. Each folder is read once.
    fn entries(&self, folder: &Node) -> Result<Arc<[Node]>> {
        let listed = || self.listed.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(nodes) = listed().get(&folder.path) {
            return Ok(nodes.clone());
        }
        let read = || -> io::Result<Vec<Node>> {
            let entries = fs::read_dir(self.root.join(&folder.path))?;
            entries.filter_map(|entry| entry.and_then(|entry| self.node(folder, &entry)).transpose()).collect()
        };
        let mut nodes = read().map_err(|error| self.unreadable(folder, error))?;
        // Git's order, in which a folder's name ends in a slash.
        nodes.sort_by(|a, b| {
            a.path.bytes().chain(a.is_folder().then_some(b'/')).cmp(b.path.bytes().chain(b.is_folder().then_some(b'/')))
        });
        Ok(listed().entry(folder.path.clone()).or_insert(nodes.into()).clone())
    }

    /// A folder that is too deep or cannot be read counts as having files, so that it is reported and not skipped.
    fn has_files(&self, folder: &Node, depth: usize) -> bool {
        let Ok(entries) = self.entries(folder) else { return true };
        depth > limits::FOLDER_DEPTH
            || entries.iter().any(|node| !node.is_folder())
            || entries.iter().any(|node| self.has_files(node, depth + 1))
    }

    fn hash(&self, kind: gix::objs::Kind, bytes: &[u8]) -> Result<ContentId> {
        let algorithm = self.git.as_ref().map_or(gix::hash::Kind::Sha1, |git| git.index.object_hash());
        gix::objs::compute_hash(algorithm, kind, bytes).map(ContentId).map_err(|error| Error::refused(causes(&error)))
    }

    fn folder_id(&self, folder: &Node) -> Result<ContentId> {
        let mut tree = gix::objs::Tree::empty();
        for child in self.list(folder)? {
            let mode = match child.kind {
                Kind::File { executable: false } => EntryKind::Blob,
                Kind::File { executable: true } => EntryKind::BlobExecutable,
                Kind::Folder => EntryKind::Tree,
                Kind::Symlink => EntryKind::Link,
                Kind::Submodule => EntryKind::Commit,
            };
            tree.entries.push(gix::objs::tree::Entry {
                mode: mode.into(),
                filename: child.name().into(),
                oid: self.id(&child)?.0,
            });
        }
        tree.entries.sort();
        let mut bytes = Vec::new();
        tree.write_to(&mut bytes).map_err(|error| self.unreadable(folder, error))?;
        self.hash(gix::objs::Kind::Tree, &bytes)
    }
}

impl Git<'_> {
    fn ignores(&self, path: &str, is_folder: bool) -> bool {
        let mut stack = self.ignores.lock().unwrap_or_else(PoisonError::into_inner);
        let mode = if is_folder { Mode::DIR } else { Mode::FILE };
        self.repository
            .with(|git| stack.at_path(Path::new(path), Some(mode), &git.objects).is_ok_and(|at| at.is_excluded()))
    }

    /// Git's own test: the same size and times, recorded long enough before the index was written to be sure.
    fn is_unchanged(&self, staged: &gix::index::Entry, metadata: &Metadata) -> bool {
        let options = stat::Options { use_nsec: true, ..stat::Options::default() };
        let now = Stat::from_fs(metadata).ok();
        staged.stage_raw() == 0
            && !staged.flags.contains(Flags::INTENT_TO_ADD)
            && now.is_some_and(|now| now.matches(&staged.stat, options))
            && !staged.stat.is_racy(self.index.timestamp(), options)
    }
}

impl Files for Worktree<'_> {
    fn root(&self) -> Node {
        Node { path: String::new(), kind: Kind::Folder, id: None }
    }

    fn list(&self, folder: &Node) -> Result<Vec<Node>> {
        Ok(self.entries(folder)?.iter().filter(|node| !node.is_folder() || self.has_files(node, 0)).cloned().collect())
    }

    fn size(&self, file: &Node) -> Result<u64> {
        match (file.id, &self.git) {
            (Some(id), Some(git)) => git.repository.size(id.0),
            _ => Ok(fs::symlink_metadata(self.root.join(&file.path))
                .map_err(|error| self.unreadable(file, error))?
                .len()),
        }
    }

    fn read(&self, file: &Node) -> Result<Vec<u8>> {
        let path = self.root.join(&file.path);
        let bytes = match (file.id, &self.git) {
            (Some(id), Some(git)) => return git.repository.object(id.0),
            _ if file.kind == Kind::Symlink => {
                fs::read_link(path).map(|target| target.into_os_string().into_encoded_bytes())
            }
            _ => disk::read_capped(&path, limits::SKILL_BYTES)
                .and_then(|bytes| bytes.ok_or(io::ErrorKind::FileTooLarge.into())),
        };
        let bytes = bytes.map_err(|error| self.unreadable(file, error))?;
        match str::from_utf8(&bytes) {
            Ok(text) if self.git.as_ref().is_some_and(|git| git.converts_line_ends) && !text.contains('\0') => {
                Ok(text.replace("\r\n", "\n").into_bytes())
            }
            _ => Ok(bytes),
        }
    }

    fn id(&self, node: &Node) -> Result<ContentId> {
        match (node.id, node.kind) {
            (Some(id), _) => Ok(id),
            (None, Kind::Folder) if node.path.matches('/').count() < 2 * limits::FOLDER_DEPTH => self.folder_id(node),
            (None, Kind::File { .. } | Kind::Symlink) if self.size(node)? <= limits::SKILL_BYTES => {
                self.hash(gix::objs::Kind::Blob, &self.read(node)?)
            }
            // The compiler refuses these, so any id will do that no commit has.
            (None, _) => self.hash(gix::objs::Kind::Tag, node.path.as_bytes()),
        }
    }
}
