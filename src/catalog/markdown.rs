//! The little that the compiler needs to know about Markdown: code blocks, headings and links.

use std::ops::Range;

use pulldown_cmark::{Event, LinkType, Options, Parser, Tag, TagEnd};

use crate::text::one_line;

/// Each line with the offset at which it starts, its line end included.
pub fn lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    text.split_inclusive('\n').scan(0, |offset, line| Some((std::mem::replace(offset, *offset + line.len()), line)))
}

/// Each block's span, and whether it is fenced rather than indented.
pub struct CodeBlocks(Vec<(Range<usize>, bool)>);

impl CodeBlocks {
    pub fn of(text: &str) -> Self {
        let block = |(event, span)| {
            if let Event::Start(Tag::CodeBlock(kind)) = event { Some((span, kind.is_fenced())) } else { None }
        };
        Self(Parser::new(text).into_offset_iter().filter_map(block).collect())
    }

    fn at(&self, offset: usize) -> Option<&(Range<usize>, bool)> {
        self.0.get(self.0.partition_point(|(span, _)| span.end <= offset)).filter(|(span, _)| span.contains(&offset))
    }

    pub fn contain(&self, offset: usize) -> bool {
        self.at(offset).is_some()
    }

    /// The fenced block around an offset.
    pub fn fence(&self, offset: usize) -> Option<Range<usize>> {
        self.at(offset).filter(|(_, fenced)| *fenced).map(|(span, _)| span.clone())
    }
}

pub struct Heading {
    pub level: usize,
    /// Without inline markup.
    pub text: String,
    /// From the heading to the next one of its level or above.
    pub section: Range<usize>,
}

impl Heading {
    /// As a directive names it.
    pub fn label(&self) -> String {
        format!("{} {}", "#".repeat(self.level), self.text)
    }
}

/// CommonMark reads no Markdown from a tag such as `<rules>` to the next blank line, but a model does. So each line that
/// starts with a tag becomes a rule of the same length.
fn without_tags(text: &str) -> String {
    let is_tag = |line: &str| {
        let name = line.strip_prefix('<').map(|rest| rest.trim_start_matches('/')).unwrap_or_default();
        // These start or end something that is not prose.
        let raw = ["-->", "<!--", "<pre>", "<pre ", "</pre>", "<script", "</script>", "<style", "</style>"];
        name.starts_with(char::is_alphabetic) && line.len() >= 3 && !raw.iter().any(|raw| line.contains(raw))
    };
    let rewrite = |line: &str| match line.trim() {
        tag if is_tag(tag) => line.replacen(tag, &"_".repeat(tag.len()), 1),
        _ => line.to_owned(),
    };
    text.split_inclusive('\n').map(rewrite).collect()
}

/// A sentence or a paragraph directly above `---` was meant to have a rule below it, not to be a heading.
fn is_prose_above_a_rule(source: &str) -> bool {
    source.trim_end().rsplit_once('\n').is_some_and(|(above, underline)| {
        underline.trim().starts_with('-') && (above.contains('\n') || above.trim_end().ends_with(['.', '。']))
    })
}

/// The headings that structure a text: not those in code, comments, quotes or lists.
pub fn headings(text: &str) -> Vec<Heading> {
    let text = &without_tags(text);
    let mut found: Vec<Heading> = Vec::new();
    let mut open: Vec<usize> = Vec::new();
    let (mut depth, mut inside) = (0usize, false);
    for (event, span) in Parser::new_ext(text, Options::ENABLE_TABLES).into_offset_iter() {
        match &event {
            Event::Start(Tag::Heading { level, .. }) if depth == 0 && !is_prose_above_a_rule(&text[span.clone()]) => {
                let (level, start) = (*level as usize, text[..span.start].rfind('\n').map_or(0, |at| at + 1));
                while let Some(closed) = open.pop_if(|at| found[*at].level >= level) {
                    found[closed].section.end = start;
                }
                open.push(found.len());
                found.push(Heading { level, text: String::new(), section: start..text.len() });
                inside = true;
            }
            Event::End(TagEnd::Heading(_)) => inside = false,
            Event::Text(part) | Event::Code(part) | Event::InlineHtml(part) if inside => {
                found.last_mut().into_iter().for_each(|heading| heading.text.push_str(part));
            }
            _ => {}
        }
        depth = depth + usize::from(matches!(event, Event::Start(_))) - usize::from(matches!(event, Event::End(_)));
    }
    found.iter_mut().for_each(|heading| heading.text = one_line(&heading.text));
    found
}

/// The target of each link and image, with its offset.
pub fn links(text: &str) -> Vec<(usize, String)> {
    if !text.contains("](") && !text.contains("]:") {
        return Vec::new();
    }
    let target = |(event, span): (Event, Range<usize>)| match event {
        Event::Start(Tag::Link { link_type: LinkType::Email | LinkType::Autolink, .. }) => None,
        Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => {
            Some((span.start, dest_url.to_string()))
        }
        _ => None,
    };
    Parser::new_ext(text, Options::ENABLE_TABLES | Options::ENABLE_FOOTNOTES)
        .into_offset_iter()
        .filter_map(target)
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_section_ends_where_a_reader_would_say() {
        let cases = [
            ("one\n\n<rules>\n", "## Next\n</rules>\n"),
            ("<details>\n<summary>炉</summary>\nx\n</details>\n", "## Next\n"),
            ("<example>\n```\n## Fenced\n\n## Again\n```\n</example>\n---\n", "## Next\n"),
            ("<!--\n## Off\n<b> -->\n<pre>\n## Raw\n</pre>\n", "## Next\n"),
            ("| a | b |\n|---|---|\n| 1 | 2 |\n---\n\ntext\n\n", "## Next\n"),
            ("Refund in 14 days.\n---\n\ntwo\nlines\n---\n\n", "Next\n----\n"),
        ];
        for (inside, next) in cases {
            let text = format!("## Steps\n\n{inside}{next}");
            let found: Vec<_> =
                headings(&text).into_iter().map(|heading| (heading.label(), heading.section.end)).collect();
            assert_eq!(found, [("## Steps".into(), text.len() - next.len()), ("## Next".into(), text.len())], "{text}");
        }
    }
}
