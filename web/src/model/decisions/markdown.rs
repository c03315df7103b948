//! Markdown from an agent or a file as a tree that is safe to show: HTML stays text, and nothing is fetched.

use pulldown_cmark::{CodeBlockKind, Event, HeadingLevel, Options, Parser, Tag};

/// Deeper elements give their text to their parent, since the tree is walked by recursion.
const DEEPEST: usize = 24;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Node {
    Text(String),
    Element(Element, Vec<Node>),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Element {
    /// The HTML element of this name, with no attributes.
    Plain(&'static str),
    /// A numbered list that starts at this number.
    Numbered(u64),
    Link(String),
    /// Outside a document: a block of code in this language.
    Code(String),
    /// Only in a document: a link to another file, and a picture from one, by the address as it is written.
    Local(String),
    Picture(String),
}

/// For a card, where headings are small and each line break counts.
pub fn parse(markdown: &str) -> Vec<Node> {
    tree(markdown, false)
}

pub fn document(markdown: &str) -> Vec<Node> {
    tree(markdown, true)
}

fn tree(markdown: &str, is_document: bool) -> Vec<Node> {
    let options = Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH | Options::ENABLE_TASKLISTS;
    let options = if is_document { options | Options::ENABLE_YAML_STYLE_METADATA_BLOCKS } else { options };
    let (mut nodes, mut open) = (Vec::new(), Vec::new());
    let leaf = |name, children| Node::Element(Element::Plain(name), children);
    for event in Parser::new_ext(markdown, options) {
        let node = match event {
            Event::Start(tag) => {
                let element = (open.len() < DEEPEST)
                    .then(|| if is_document { in_document(&tag) } else { element(&tag) });
                open.push(element.map(|element| (element, std::mem::take(&mut nodes))));
                continue;
            }
            Event::End(_) => match open.pop().flatten() {
                Some((element, before)) => Node::Element(element, std::mem::replace(&mut nodes, before)),
                None => continue,
            },
            Event::Code(text) => leaf("code", vec![Node::Text(text.into_string())]),
            Event::Text(text)
            | Event::Html(text)
            | Event::InlineHtml(text)
            | Event::InlineMath(text)
            | Event::DisplayMath(text)
            | Event::FootnoteReference(text) => Node::Text(text.into_string()),
            Event::SoftBreak if is_document => Node::Text(" ".to_owned()),
            Event::SoftBreak | Event::HardBreak => leaf("br", Vec::new()),
            Event::Rule => leaf("hr", Vec::new()),
            Event::TaskListMarker(done) => Node::Text(if done { "☑ " } else { "☐ " }.to_owned()),
        };
        nodes.push(node);
    }
    nodes
}

fn in_document(tag: &Tag) -> Element {
    let is_local =
        |url: &str| !url.is_empty() && !url.contains(':') && !url.starts_with('#') && !url.starts_with("//");
    match tag {
        Tag::Link { dest_url, .. } if is_local(dest_url) => Element::Local(dest_url.to_string()),
        Tag::Image { dest_url, .. } if is_local(dest_url) => Element::Picture(dest_url.to_string()),
        Tag::Heading { level, .. } => {
            Element::Plain(["h1", "h2", "h3", "h4", "h5", "h6"][*level as usize - 1])
        }
        Tag::MetadataBlock(_) | Tag::CodeBlock(_) => Element::Plain("pre"),
        _ => element(tag),
    }
}

fn element(tag: &Tag) -> Element {
    Element::Plain(match tag {
        Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. } if is_web_address(dest_url) => {
            return Element::Link(dest_url.to_string());
        }
        Tag::CodeBlock(CodeBlockKind::Fenced(words))
            if let Some(language) = words.split([' ', ',']).find(|it| !it.is_empty()) =>
        {
            return Element::Code(language.to_owned());
        }
        Tag::List(Some(first)) => return Element::Numbered(*first),
        Tag::List(None) => "ul",
        Tag::Item => "li",
        Tag::Paragraph => "p",
        Tag::Heading { level: HeadingLevel::H1, .. } => "h4",
        Tag::Heading { level: HeadingLevel::H2, .. } => "h5",
        Tag::Heading { .. } => "h6",
        Tag::BlockQuote(_) => "blockquote",
        Tag::CodeBlock(_) | Tag::HtmlBlock => "pre",
        Tag::Table(_) => "table",
        Tag::TableHead | Tag::TableRow => "tr",
        Tag::TableCell => "td",
        Tag::Emphasis => "em",
        Tag::Strong => "strong",
        Tag::Strikethrough => "del",
        _ => "span",
    })
}

fn is_web_address(url: &str) -> bool {
    let scheme = url.split_once("://").map_or("", |(scheme, _)| scheme);
    scheme.eq_ignore_ascii_case("https") || scheme.eq_ignore_ascii_case("http")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn outline(nodes: &[Node]) -> String {
        let each = |node: &Node| match node {
            Node::Text(text) => text.clone(),
            Node::Element(Element::Plain(name), children) => format!("{name}({})", outline(children)),
            Node::Element(Element::Numbered(first), children) => format!("{first}.({})", outline(children)),
            Node::Element(Element::Link(url), children) => format!("[{url}]({})", outline(children)),
            Node::Element(other, children) => format!("{other:?}({})", outline(children)),
        };
        nodes.iter().map(each).collect()
    }

    #[test]
    fn a_plan_keeps_its_structure() {
        let plan = parse("# Plan\n3. **Add** `x`\n   - [x] done\n\n```\na\n```\n|h|\n|-|\n|c|");
        assert_eq!(
            outline(&plan),
            "h4(Plan)3.(li(strong(Add) code(x)ul(li(☑ done))))pre(a\n)table(tr(td(h))tr(td(c)))"
        );
    }

    #[test]
    fn html_is_text_and_only_web_addresses_are_links() {
        let shown = |markdown| outline(&parse(markdown));
        assert_eq!(shown("<script>x</script>\n\na <b>b"), "pre(<script>x</script>\n)p(a <b>b)");
        assert_eq!(shown("[a](javascript://%0ax) [b](/api) [c](//x.test)"), "p(span(a) span(b) span(c))");
        assert_eq!(shown("![a](https://x.test/a.png) ![b](data:x)"), "p([https://x.test/a.png](a) span(b))");
    }

    #[test]
    fn a_document_links_to_files_and_fetches_nothing_from_elsewhere() {
        let shown = outline(&document("# A\n[a](b.md)\n![c](d.png) ![e](//x.test/e) [f](javascript:x)"));
        assert_eq!(shown, r#"h1(A)p(Local("b.md")(a) Picture("d.png")(c) span(e) span(f))"#);
    }

    #[test]
    fn endless_nesting_is_flattened_and_keeps_its_text() {
        let shown = outline(&parse(&format!("{} deep", ">".repeat(100_000))));
        assert_eq!((shown.matches('(').count(), shown.contains("deep")), (DEEPEST, true));
    }
}
