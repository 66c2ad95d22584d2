//! SmartArt, as the nested list that its author typed.

use std::collections::{HashMap, HashSet};

use batas_documents::model::{Block, Marker};
use roxmltree::Node;

use super::levels::Levels;
use super::{Drawing, has_words};
use crate::office::xml::{attribute, characters, children, descendants, number};

/// With what its arrows or its shape say of the items, which a list does not.
pub(super) fn kind(model: Node) -> String {
    match descendants(model, "prSet").find_map(|settings| attribute(settings, "loCatId")) {
        Some(kind @ ("process" | "cycle" | "hierarchy" | "relationship" | "matrix" | "pyramid")) => {
            format!("Diagram ({kind})")
        }
        _ => "Diagram".to_owned(),
    }
}

impl Drawing<'_> {
    pub(super) fn diagram(self, model: Node) -> Vec<Block> {
        let points: Vec<_> =
            descendants(model, "pt").filter_map(|point| Some((attribute(point, "modelId")?, point))).collect();
        let by_id: HashMap<_, _> = points.iter().copied().collect();
        let mut below: HashMap<&str, Vec<(Option<usize>, &str)>> = HashMap::new();
        // The line that leads to a point, and the arrow or number that follows it, may have words of their own.
        let mut around = HashMap::new();
        for link in descendants(model, "cxn").filter(|link| attribute(*link, "type").is_none_or(|kind| kind == "parOf"))
        {
            if let (Some(parent), Some(child)) = (attribute(link, "srcId"), attribute(link, "destId")) {
                below.entry(parent).or_default().push((number(link, "srcOrd"), child));
                let mut labels = ["parTransId", "sibTransId"].map(|wanted| attribute(link, wanted));
                // A step's own number is stored as what follows it, but drawn before it.
                let shown = labels[1].and_then(|id| characters(*by_id.get(id)?).trim().parse::<usize>().ok());
                if shown == Some(number(link, "srcOrd").unwrap_or(0).saturating_add(1)) {
                    labels.reverse();
                }
                around.insert(child, labels);
            }
        }
        // The root comes first. Points that it does not lead to follow.
        let mut waiting: Vec<_> = points.iter().rev().map(|(id, _)| (*id, 0)).collect();
        waiting.extend(
            points.iter().filter(|(_, point)| attribute(*point, "type") == Some("doc")).map(|(id, _)| (*id, 0)),
        );
        let (mut seen, mut blocks) = (HashSet::new(), Vec::new());
        while let Some((id, depth)) = waiting.pop() {
            let Some(point) = by_id.get(id).filter(|_| seen.insert(id)) else { continue };
            let labels = around.get(id).copied().unwrap_or_default();
            let [before, after] = labels.map(|label| by_id.get(label.filter(|label| seen.insert(label))?));
            let bodies = [before, Some(point), after].into_iter().flatten().flat_map(|point| children(*point, "t"));
            let own = bodies.filter(|body| has_words(*body)).flat_map(|body| children(body, "p"));
            let content = self.paragraphs(own, &Levels::default());
            let step = usize::from(!content.is_empty());
            blocks.push(Block::Item { depth, marker: Some(Marker::Bullet), content });
            let mut next = below.remove(id).unwrap_or_default();
            next.sort();
            waiting.extend(next.into_iter().rev().map(|(_, child)| (child, depth + step)));
        }
        blocks
    }
}
