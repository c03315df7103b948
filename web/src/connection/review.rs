//! The routes of a task's changes.

use overpane_shared::checkpoints::Kept;
use overpane_shared::prompt::Receipt;
use overpane_shared::review::{
    Branch, Changes, Comment, Commit, Committed, Continue, Diff, Discard, Merge, MergeOptions, Opened,
    Progress, PullRequest, Pushed, Scope, SendComments, Stage, Viewed,
};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::api::{Body, Error, call, escape, json, parse, slow};

/// By the task's route.
#[derive(Clone, PartialEq)]
pub struct Api(pub String);

impl Api {
    async fn ask<T: DeserializeOwned>(&self, method: &str, route: &str, body: Body<'_>) -> Result<T, Error> {
        parse(call(method, &format!("{}{route}", self.0), body).await?)
    }

    /// With no limit on time, since hooks and remotes take what they take.
    async fn act<T: DeserializeOwned>(&self, route: &str, body: &impl Serialize) -> Result<T, Error> {
        self.ask("POST", route, slow(body)).await
    }

    pub async fn changes(&self, scope: Scope) -> Result<Changes, Error> {
        self.ask("GET", &format!("/changes?scope={scope}"), Body::None).await
    }

    pub async fn diff(&self, scope: Scope, path: &str, from: Option<&str>) -> Result<Diff, Error> {
        let from = from.map(|from| format!("&from={}", escape(from))).unwrap_or_default();
        self.ask("GET", &format!("/diff?scope={scope}&path={}{from}", escape(path)), Body::Awaited).await
    }

    pub async fn set_viewed(&self, mark: &Viewed) -> Result<(), Error> {
        self.ask::<serde_json::Value>("PUT", "/viewed", json(mark)).await.map(drop)
    }

    pub async fn stage(&self, stage: &Stage) -> Result<(), Error> {
        self.act::<serde_json::Value>("/stage", stage).await.map(drop)
    }

    pub async fn discard(&self, discard: &Discard) -> Result<Kept, Error> {
        self.act("/discard", discard).await
    }

    pub async fn commit(&self, commit: &Commit) -> Result<Committed, Error> {
        self.act("/commit", commit).await
    }

    pub async fn branch(&self) -> Result<Branch, Error> {
        self.ask("GET", "/branch", Body::None).await
    }

    pub async fn merge(&self, options: &MergeOptions) -> Result<Merge, Error> {
        self.act("/merge", options).await
    }

    pub async fn update(&self) -> Result<Progress, Error> {
        self.ask("POST", "/update", Body::Awaited).await
    }

    pub async fn resume(&self, allow_markers: bool) -> Result<Progress, Error> {
        self.act("/continue", &Continue { allow_markers }).await
    }

    pub async fn abort(&self) -> Result<Kept, Error> {
        self.ask("POST", "/abort", Body::Awaited).await
    }

    pub async fn push(&self) -> Result<Pushed, Error> {
        self.act("/push", &()).await
    }

    pub async fn pull_request(&self, request: &PullRequest) -> Result<Opened, Error> {
        self.act("/pull-request", request).await
    }

    pub async fn comments(&self) -> Result<Vec<Comment>, Error> {
        self.ask("GET", "/comments", Body::None).await
    }

    pub async fn save_comment(&self, comment: &Comment) -> Result<Vec<Comment>, Error> {
        self.ask("POST", "/comments", json(comment)).await
    }

    pub async fn remove_comment(&self, id: u32) -> Result<Vec<Comment>, Error> {
        self.ask("DELETE", &format!("/comments?id={id}"), Body::None).await
    }

    pub async fn send_comments(&self, send: &SendComments) -> Result<Receipt, Error> {
        self.act("/comments/send", send).await
    }
}
