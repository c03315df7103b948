//! What a person has entered in a card, and the answer that it makes.

use std::collections::BTreeMap;

use overpane_shared::decision::{Answer, Card, Choice, Detail, Question};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Reply {
    pub message: String,
    /// What has been picked, by the question's index.
    picks: BTreeMap<usize, Pick>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Pick {
    pub labels: Vec<String>,
    pub free: String,
}

/// Questions are named by their place.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Edit {
    Message(String),
    Choose(usize, String, bool),
    Free(usize, String),
}

impl Reply {
    pub fn pick(&self, question: usize) -> Pick {
        self.picks.get(&question).cloned().unwrap_or_default()
    }

    pub fn is_begun(&self) -> bool {
        !self.message.is_empty() || self.picks.values().any(|pick| *pick != Pick::default())
    }

    pub fn edit(&mut self, card: &Card, edit: Edit) {
        match edit {
            Edit::Message(message) => self.message = message,
            Edit::Choose(at, label, chosen) => {
                let pick = self.pick_anew(card, at);
                pick.labels.retain(|other| *other != label);
                pick.labels.extend(chosen.then_some(label));
            }
            Edit::Free(at, text) => self.pick_anew(card, at).free = text,
        }
    }

    /// With no id yet. None if the card does not offer the choice, or a question is still unanswered.
    pub fn answer(&self, card: &Card, choice: Choice) -> Option<Answer> {
        let mut answer = card.choices.contains(&choice).then(|| Answer { choice, ..Answer::default() })?;
        if choice == Choice::Deny {
            answer.message = given(&self.message).filter(|_| card.takes_message);
            return Some(answer);
        }
        if let Detail::Menu { options, .. } = &card.detail {
            answer.answers.push(vec![self.pick(0).labels.pop().filter(|label| options.contains(label))?]);
        }
        for (at, question) in questions(card).iter().enumerate() {
            let Pick { labels, free } = self.pick(at);
            let offered = question.options.iter().map(|offer| &offer.label);
            let parts: Vec<_> =
                offered.filter(|label| labels.contains(label)).cloned().chain(given(&free)).collect();
            answer.answers.push(Some(parts).filter(|parts| !parts.is_empty())?);
        }
        Some(answer)
    }

    /// Where only one answer is wanted, the one before goes.
    fn pick_anew(&mut self, card: &Card, at: usize) -> &mut Pick {
        if !questions(card).get(at).is_some_and(|question| question.multiple) {
            self.picks.remove(&at);
        }
        self.picks.entry(at).or_default()
    }
}

fn questions(card: &Card) -> &[Question] {
    if let Detail::Questions { questions } = &card.detail { questions } else { &[] }
}

fn given(text: &str) -> Option<String> {
    Some(text.trim().to_owned()).filter(|text| !text.is_empty())
}

#[cfg(test)]
mod tests {
    use overpane_shared::decision::Offer;

    use super::*;

    fn card() -> Card {
        let options: Vec<_> = ["A", "B"].map(|label| Offer { label: label.into(), description: None }).into();
        let question = |multiple| Question { options: options.clone(), multiple, ..Question::default() };
        let detail = Detail::Questions { questions: vec![question(false), question(true)] };
        Card { detail, choices: vec![Choice::Allow, Choice::Deny], ..Card::default() }
    }

    #[test]
    fn every_question_needs_an_answer_and_a_single_one_keeps_the_last() {
        let (card, mut reply) = (card(), Reply::default());
        let mut after = |edit| {
            reply.edit(&card, edit);
            reply.answer(&card, Choice::Allow).map(|answer| {
                answer.answers.iter().map(|parts| parts.join("+")).collect::<Vec<_>>().join(" ")
            })
        };
        assert_eq!(after(Edit::Choose(0, "A".into(), true)), None);
        assert_eq!(after(Edit::Free(1, " ".into())), None);
        assert_eq!(after(Edit::Choose(1, "B".into(), true)).unwrap(), "A B");
        assert_eq!(after(Edit::Choose(1, "A".into(), true)).unwrap(), "A A+B");
        assert_eq!(after(Edit::Free(1, "C ".into())).unwrap(), "A A+B+C");
        assert_eq!(after(Edit::Choose(1, "A".into(), false)).unwrap(), "A B+C");
        assert_eq!(after(Edit::Free(0, "own".into())).unwrap(), "own B+C");
        assert_eq!(after(Edit::Choose(0, "B".into(), true)).unwrap(), "B B+C");
    }

    #[test]
    fn a_menu_is_answered_with_the_last_choice_if_it_still_offers_that() {
        let menu = |options: [&str; 2]| Card {
            detail: Detail::Menu { text: String::new(), options: options.map(Into::into).into() },
            ..card()
        };
        let (card, mut reply) = (menu(["A", "B"]), Reply::default());
        ["A", "B"].into_iter().for_each(|label| reply.edit(&card, Edit::Choose(0, label.into(), true)));
        assert_eq!(reply.answer(&card, Choice::Allow).unwrap().answers, [["B"]]);
        assert_eq!(reply.answer(&menu(["A", "C"]), Choice::Allow), None);
    }

    #[test]
    fn only_what_the_card_takes_is_sent() {
        let reply = Reply { message: "why".into(), ..Reply::default() };
        assert_eq!(reply.answer(&card(), Choice::Always), None);
        assert_eq!(reply.answer(&card(), Choice::Deny).unwrap().message, None);
        let card = Card { takes_message: true, detail: Detail::None, ..card() };
        assert_eq!(reply.answer(&card, Choice::Deny).unwrap().message.unwrap(), "why");
        assert_eq!(reply.answer(&card, Choice::Allow).unwrap().message, None);
    }
}
