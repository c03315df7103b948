//! Every route: its summary, its name, its method and path, the right that a person needs, what an agent may do with
//! it, and its types.
//!
//! A `{pane}` must be within the person's limits. The handler of a route with none that needs `ReadStatus` or
//! `ReadScreens` must filter what it gives. Each route also has a line in `e2e/tests/cli/rights.rs`.

use serde_json::Value;

use super::Agents::{InOwnPane, InSpawned, May};
use super::queries::*;
use super::{Bytes, Method, NO_ANSWERS, NO_KEYS, Named, NoContent, PEOPLE, Route, Spec};
use crate::activity::{EndProcess, Resources};
use crate::agent::{Explanation, Mark, Report, Seen, Turn, Waited};
use crate::alerts::{Assign, Channels, Endpoint, Heed, Mute, NewWebhook, Renewal, Subscription, Webhook};
use crate::api::{
    Empty, Events, Folder, Health, KeepGoing, Keys, Launch, Launcher, LayoutSwap, Link, NewLink, Rename,
    Resume, ServerInfo, Session, SignIn, Stop, Text, Upload,
};
use crate::checkpoints::{Checkpoint, Kept, Restore, Restored, Turns, Undo, Undone};
use crate::checks::{CheckReport, Feedback};
use crate::code::Span;
use crate::conversation::{HandOver, Page, PastConversation, SearchResults, Snippet};
use crate::decision::{Answer, Answered, Decision};
use crate::files::{
    Blame, Colours, Document, Edit, Folders, Found, Listing, Move, Note, Save, SaveAs, Unsaved,
};
use crate::geometry::Size;
use crate::hosts::{Host, NewHost};
use crate::inbox::{self, Item};
use crate::pane::Pane;
use crate::people::Right;
use crate::people::{Approval, Approved, Invite, Member, Pairing, PairingStatus, Person, Token};
use crate::preview::{NewPreview, PanePort, PreviewLink, SharePort};
use crate::prompt::{Prompt, QueueChange, Receipt, SavedPrompt};
use crate::pulls::{MergePull, PullStatus};
use crate::reach::{OpenAddress, Reach};
use crate::replay::{Outline, Recording, Tape};
use crate::review::{
    Base, Branch, Changes, Comment, Commit, Committed, Continue, Diff, Discard, HunkChange, Look, Looked,
    Merge, MergeOptions, Opened, Progress, PullRequest, Pushed, SendComments, Stage, Viewed,
};
use crate::sandbox::HostRule;
use crate::timeline::Timeline;
use crate::usage::{Budget, UsageReport};
use crate::workspace::{
    Archive, Location, Losses, NewTask, Project, ProjectDetails, RunScript, Settings, Started, Task,
    TaskDetails,
};

macro_rules! routes {
    ($(
        $summary:literal $name:ident($($place:ident),*): $method:ident $path:literal, $right:ident, $agents:ident,
        $(query $query:ty,)? $(body $body:ty,)? gives $output:ty;
    )*) => {
        $(
            #[doc = $summary]
            pub const $name: Route<routes!(@names $($place)*), routes!(@or_nothing $($query)?), routes!(@or_nothing $($body)?), $output> =
                Route::new(Method::$method, $path);
        )*

        const DECLARED: &[Spec] =
            &[$(Spec { method: Method::$method, path: $path, right: Right::$right, agents: $agents, summary: $summary }),*];
    };
    (@names) => { () };
    (@names $first:ident $($rest:ident)*) => { Named<routes!(@names $($rest)*)> };
    (@or_nothing) => { () };
    (@or_nothing $given:ty) => { $given };
}

/// The addresses of the page's views. Each gives the same HTML.
const VIEWS: &[(&str, &str)] = &[
    ("/", "The page"),
    ("/inbox", "The page, at the inbox"),
    ("/wall", "The page, as the wall"),
    ("/pane/{pane}", "The page, at a pane"),
    ("/pane/{pane}/replay", "The page, at a pane's recordings"),
    ("/pane/{pane}/conversation", "The page, at a pane's conversation"),
    ("/pane/{pane}/terminal", "The page, at a pane's terminal"),
    ("/task/{task}/{view}", "The page, at a task's changes, files or facts"),
    ("/panes", "The page, at a narrow screen's list of panes"),
    ("/activity", "The page, at the activity"),
    ("/timeline", "The page, at the timeline"),
    ("/usage", "The page, at the tokens and their cost"),
];

pub fn views() -> impl Iterator<Item = Spec> {
    VIEWS.iter().map(|(path, summary)| Spec {
        method: Method::Get,
        path,
        right: Right::Anyone,
        agents: May,
        summary,
    })
}

pub fn all() -> impl Iterator<Item = Spec> {
    views().chain(DECLARED.iter().copied())
}

routes! {
    "A file of the page"
    ASSET(file): Get "/assets/{*file}", Anyone, May, gives Bytes;

    "A font of the page"
    FONT(file): Get "/fonts/{file}", Anyone, May, gives Bytes;

    "The version and the build"
    HEALTH(): Get "/healthz", Anyone, May, gives Health;

    "Use a link to sign in"
    SIGN_IN(): Post "/api/v1/session", Anyone, PEOPLE, body SignIn, gives Session;

    "Get a code to show"
    BEGIN_PAIRING(): Post "/api/v1/pairings", Anyone, PEOPLE, gives Pairing;

    "Ask whether a code is approved"
    PAIRING_STATUS(): Post "/api/v1/pairings/status", Anyone, PEOPLE,
        body SignIn, gives PairingStatus;

    "Sign in the device that shows a code"
    APPROVE_PAIRING(): Post "/api/v1/pairings/approve", Personal, PEOPLE,
        body Approval, gives Approved;

    "Sign out"
    SIGN_OUT(): Delete "/api/v1/session", ReadStatus, PEOPLE, gives NoContent;

    "Show the caller"
    SHOW_CALLER(): Get "/api/v1/me", ReadStatus, PEOPLE, gives Person;

    "List people and their devices"
    LIST_PEOPLE(): Get "/api/v1/people", Personal, PEOPLE, gives Vec<Member>;

    "Revoke a person"
    REVOKE_PERSON(name): Delete "/api/v1/people/{name}", Own, PEOPLE, gives NoContent;

    "Revoke a device or a token"
    REVOKE_DEVICE(device): Delete "/api/v1/devices/{device}", Personal, PEOPLE, gives NoContent;

    "Make a link for a person"
    INVITE(): Post "/api/v1/invites", Own, PEOPLE, body Invite, gives Link;

    "Make a bearer token"
    MAKE_TOKEN(): Post "/api/v1/tokens", Own, PEOPLE, body Invite, gives Token;

    "List who did what, newest first"
    AUDIT(): Get "/api/v1/audit", ReadHistory, May, query AuditPageQuery, gives Events;

    "Open a page's socket"
    SOCKET(): Get "/ws", ReadStatus, NO_KEYS, query AfterQuery, gives Bytes;

    "Describe the server"
    SHOW_SERVER(): Get "/api/v1/server", ReadStatus, May, gives ServerInfo;

    "This description"
    OPENAPI(): Get "/api/v1/openapi.json", ReadStatus, May, gives Value;

    "List the hosts"
    LIST_HOSTS(): Get "/api/v1/hosts", ReadHistory, PEOPLE, gives Vec<Host>;

    "Add a host"
    ADD_HOST(): Post "/api/v1/hosts", Own, PEOPLE, body NewHost, gives Host;

    "Remove a host"
    REMOVE_HOST(host): Delete "/api/v1/hosts/{host}", Own, PEOPLE, gives NoContent;

    "Try a host's link again"
    RETRY_HOST(host): Post "/api/v1/hosts/{host}/retry", Operate, PEOPLE, gives NoContent;

    "Copy the server's own program to a host, over ssh"
    INSTALL_ON_HOST(host): Post "/api/v1/hosts/{host}/install", Own, PEOPLE, gives NoContent;

    "Feed a hub"
    FEED(): Get "/api/v1/feed", Own, PEOPLE, query AfterQuery, gives Bytes;

    "Stop the server"
    STOP_SERVER(): Post "/api/v1/server/stop", Own, PEOPLE, body Stop, gives NoContent;

    "Make a link for the caller"
    MAKE_LINK(): Post "/api/v1/links", Personal, PEOPLE, body NewLink, gives Link;

    "Say how other devices reach the server"
    SHOW_REACH(): Get "/api/v1/reach", Personal, PEOPLE, gives Reach;

    "Open the server on one of its machine's addresses"
    OPEN_ADDRESS(): Put "/api/v1/reach", Own, PEOPLE, body OpenAddress, gives NoContent;

    "Close that address"
    CLOSE_ADDRESS(): Delete "/api/v1/reach", Own, PEOPLE, gives NoContent;

    "The certificate that a device installs to trust the server"
    CERTIFICATE(): Get "/overpane.crt", Anyone, May, gives Bytes;

    "The caller's layout"
    SHOW_LAYOUT(): Get "/api/v1/layout", ReadStatus, PEOPLE, gives Text;

    "Save the caller's layout"
    SAVE_LAYOUT(): Put "/api/v1/layout", ReadStatus, PEOPLE, body Text, gives NoContent;

    "Replace the caller's layout if it is still `from`, and give the one that is saved then"
    SWAP_LAYOUT(): Post "/api/v1/layout", ReadStatus, PEOPLE, body LayoutSwap, gives Text;

    "Read or follow the event log"
    LIST_EVENTS(): Get "/api/v1/events", ReadStatus, May, query EventRangeQuery, gives Events;

    "List programs and folders"
    LAUNCHER(): Get "/api/v1/launcher", Operate, May, gives Launcher;

    "List the folders in a folder"
    LIST_FOLDERS(): Get "/api/v1/folders", Operate, PEOPLE, query FolderQuery, gives Folder;

    "List projects with their tasks"
    LIST_PROJECTS(): Get "/api/v1/projects", Operate, May, gives Vec<Project>;

    "Add a project"
    ADD_PROJECT(): Post "/api/v1/projects", Operate, PEOPLE, body Location, gives Project;

    "Show a project"
    SHOW_PROJECT(project): Get "/api/v1/projects/{project}", Operate, PEOPLE, gives ProjectDetails;

    "Take a project off the list"
    REMOVE_PROJECT(project): Delete "/api/v1/projects/{project}", Operate, PEOPLE, gives Project;

    "Save a project's settings"
    CONFIGURE_PROJECT(project): Put "/api/v1/projects/{project}/settings", Operate, PEOPLE,
        body Settings, gives Project;

    "Start a task, or a race of several"
    START_TASK(project): Post "/api/v1/projects/{project}/tasks", Operate, PEOPLE,
        body NewTask, gives Vec<Started>;

    "List the tasks, archived ones too"
    LIST_TASKS(): Get "/api/v1/tasks", Operate, PEOPLE, gives Vec<Task>;

    "Make a task of a worktree"
    ADOPT_TASK(): Post "/api/v1/tasks", Operate, PEOPLE, body Location, gives Task;

    "Show a task"
    SHOW_TASK(task): Get "/api/v1/tasks/{task}", Operate, PEOPLE, gives TaskDetails;

    "List changed files"
    LIST_CHANGES(task): Get "/api/v1/tasks/{task}/changes", Operate, PEOPLE, query ChangesQuery, gives Changes;

    "Show a file's diff"
    SHOW_DIFF(task): Get "/api/v1/tasks/{task}/diff", Operate, PEOPLE, query DiffQuery, gives Diff;

    "Give the changes as a patch"
    SHOW_PATCH(task): Get "/api/v1/tasks/{task}/patch", Operate, PEOPLE, query PatchQuery, gives Bytes;

    "Mark a file as viewed"
    MARK_VIEWED(task): Put "/api/v1/tasks/{task}/viewed", Operate, PEOPLE, body Viewed, gives Empty;

    "Note that the caller has looked at a task's changes"
    LOOK(task): Post "/api/v1/tasks/{task}/look", Operate, PEOPLE, body Look, gives Looked;

    "List the caller's unsent comments"
    LIST_COMMENTS(task): Get "/api/v1/tasks/{task}/comments", Operate, PEOPLE, gives Vec<Comment>;

    "List the last comments that the caller has sent"
    LIST_SENT_COMMENTS(task): Get "/api/v1/tasks/{task}/comments/sent", Operate, PEOPLE, gives Vec<Comment>;

    "Add or change a comment"
    SAVE_COMMENT(task): Post "/api/v1/tasks/{task}/comments", Operate, PEOPLE,
        body Comment, gives Vec<Comment>;

    "Remove a comment"
    REMOVE_COMMENT(task): Delete "/api/v1/tasks/{task}/comments", Operate, PEOPLE,
        query CommentQuery, gives Vec<Comment>;

    "Send the comments to an agent"
    SEND_COMMENTS(task): Post "/api/v1/tasks/{task}/comments/send", Operate, PEOPLE,
        body SendComments, gives Receipt;

    "Stage or unstage"
    STAGE(task): Post "/api/v1/tasks/{task}/stage", Operate, PEOPLE, body Stage, gives Empty;

    "Discard changes"
    DISCARD(task): Post "/api/v1/tasks/{task}/discard", Operate, PEOPLE, body Discard, gives Kept;

    "Stage, unstage or discard one hunk"
    CHANGE_HUNK(task): Post "/api/v1/tasks/{task}/hunks", Operate, PEOPLE, body HunkChange, gives Kept;

    "Commit"
    COMMIT(task): Post "/api/v1/tasks/{task}/commit", Operate, PEOPLE, body Commit, gives Committed;

    "Show the branch"
    SHOW_BRANCH(task): Get "/api/v1/tasks/{task}/branch", Operate, PEOPLE, gives Branch;

    "Merge into the base"
    MERGE(task): Post "/api/v1/tasks/{task}/merge", Operate, PEOPLE, body MergeOptions, gives Merge;

    "Bring the base in"
    UPDATE_TASK(task): Post "/api/v1/tasks/{task}/update", Operate, PEOPLE, gives Progress;

    "Continue a merge, a rebase or the like"
    CONTINUE_TASK(task): Post "/api/v1/tasks/{task}/continue", Operate, PEOPLE,
        body Continue, gives Progress;

    "Abort a merge, a rebase or the like"
    ABORT(task): Post "/api/v1/tasks/{task}/abort", Operate, PEOPLE, gives Kept;

    "Change the base"
    SET_BASE(task): Put "/api/v1/tasks/{task}/base", Operate, PEOPLE, body Base, gives Task;

    "Set a task's budget"
    SET_TASK_BUDGET(task): Put "/api/v1/tasks/{task}/budget", Operate, PEOPLE, body Budget, gives Task;
    "List the agents' turns"
    LIST_TASK_TURNS(task): Get "/api/v1/tasks/{task}/turns", Operate, PEOPLE, gives Turns;

    "Take a turn's changes back"
    UNDO(task): Post "/api/v1/tasks/{task}/undo", Operate, PEOPLE, body Undo, gives Undone;

    "List the checkpoints"
    LIST_CHECKPOINTS(task): Get "/api/v1/tasks/{task}/checkpoints", Operate, PEOPLE,
        gives Vec<Checkpoint>;

    "Make a checkpoint"
    MAKE_CHECKPOINT(task): Post "/api/v1/tasks/{task}/checkpoints", Operate, PEOPLE, gives Checkpoint;

    "Put files back as a checkpoint has them"
    RESTORE(task): Post "/api/v1/tasks/{task}/restore", Operate, PEOPLE,
        body Restore, gives Restored;

    "Push the branch"
    PUSH(task): Post "/api/v1/tasks/{task}/push", Operate, PEOPLE, gives Pushed;

    "Open a pull request"
    OPEN_PULL_REQUEST(task): Post "/api/v1/tasks/{task}/pull-request", Operate, PEOPLE,
        body PullRequest, gives Opened;

    "Show a task's pull request, with its checks and comments"
    SHOW_PULL_REQUEST(task): Get "/api/v1/tasks/{task}/pull-request", Operate, PEOPLE,
        query PullQuery, gives PullStatus;

    "Merge a task's pull request on GitHub"
    MERGE_PULL_REQUEST(task): Post "/api/v1/tasks/{task}/pull-request/merge", Operate, PEOPLE,
        body MergePull, gives PullStatus;

    "Show a task's last check, with its log"
    SHOW_CHECK(task): Get "/api/v1/tasks/{task}/check", Operate, PEOPLE, gives CheckReport;

    "Send a failed check's log, or a pull request's comments, to an agent"
    SEND_FEEDBACK(task): Post "/api/v1/tasks/{task}/feedback", Operate, PEOPLE, body Feedback, gives Receipt;

    "Give a task from a fork its copied files, its scripts and its agent"
    CONFIRM_TASK(task): Post "/api/v1/tasks/{task}/confirm", Operate, PEOPLE, gives Started;

    "Run the set-up or the run script"
    RUN_SCRIPT(task): Post "/api/v1/tasks/{task}/script", Operate, PEOPLE, body RunScript, gives Pane;

    "Say what archiving would do"
    SHOW_LOSSES(task): Get "/api/v1/tasks/{task}/losses", Operate, PEOPLE, gives Losses;

    "Archive a task"
    ARCHIVE(task): Post "/api/v1/tasks/{task}/archive", Operate, PEOPLE, body Archive, gives Task;

    "Bring an archived task back"
    UNARCHIVE(task): Post "/api/v1/tasks/{task}/unarchive", Operate, PEOPLE, gives Task;

    "List the panes"
    LIST_PANES(): Get "/api/v1/panes", ReadStatus, May, gives Vec<Pane>;

    "Start a pane"
    LAUNCH(): Post "/api/v1/panes", Operate, May, body Launch, gives Pane;

    "Show a pane"
    SHOW_PANE(pane): Get "/api/v1/panes/{pane}", ReadStatus, May, gives Pane;

    "Rename a pane"
    RENAME_PANE(pane): Patch "/api/v1/panes/{pane}", Operate, PEOPLE, body Rename, gives Pane;

    "Remove a pane"
    REMOVE_PANE(pane): Delete "/api/v1/panes/{pane}", Operate, InSpawned, query RemovalQuery, gives Pane;

    "Read the screen as text"
    READ_PANE(pane): Get "/api/v1/panes/{pane}/text", ReadScreens, May, query ReadingQuery, gives Text;

    "Type text"
    TYPE_TEXT(pane): Post "/api/v1/panes/{pane}/input", Operate, NO_KEYS, body Text, gives Pane;

    "Press named keys"
    PRESS_KEYS(pane): Post "/api/v1/panes/{pane}/keys", Operate, NO_KEYS, body Keys, gives Pane;

    "Resize a pane"
    RESIZE(pane): Post "/api/v1/panes/{pane}/resize", Operate, PEOPLE, body Size, gives Pane;

    "End the program"
    KILL(pane): Post "/api/v1/panes/{pane}/kill", Operate, InSpawned, gives Pane;

    "Allow or deny a host for its sandbox"
    RULE_ON_HOST(pane): Post "/api/v1/panes/{pane}/network", Operate, PEOPLE, body HostRule, gives Pane;

    "Start it again"
    RESUME(pane): Post "/api/v1/panes/{pane}/resume", Operate, PEOPLE, body Option<Resume>, gives Pane;

    "End and resume"
    RESTART(pane): Post "/api/v1/panes/{pane}/restart", Operate, PEOPLE, body Option<Resume>, gives Pane;

    "Store a file"
    UPLOAD_TO_PANE(pane): Post "/api/v1/panes/{pane}/uploads", Operate, PEOPLE,
        query UploadQuery, body Bytes, gives Upload;

    "Prompt the agent"
    PROMPT(pane): Post "/api/v1/panes/{pane}/prompt", Operate, May, body Prompt, gives Receipt;

    "Change the queue of prompts"
    CHANGE_QUEUE(pane): Post "/api/v1/panes/{pane}/queue", Operate, PEOPLE, body QueueChange, gives Pane;

    "Interrupt the agent's turn"
    INTERRUPT(pane): Post "/api/v1/panes/{pane}/interrupt", Operate, InSpawned, gives Pane;

    "Mend what has stopped its work"
    CONTINUE_PANE(pane): Post "/api/v1/panes/{pane}/continue", Operate, PEOPLE,
        body Option<inbox::Continue>, gives Pane;
    "Have it go on by itself after a usage limit, or not"
    SET_KEEP_GOING(pane): Put "/api/v1/panes/{pane}/keep-going", Operate, PEOPLE, body KeepGoing, gives Pane;
    "Follow the program that holds its terminal as an agent, or no longer"
    MARK_AGENT(pane): Put "/api/v1/panes/{pane}/mark", Operate, PEOPLE, body Mark, gives Pane;
    "List the ports of panes that the caller may open"
    LIST_PORTS(): Get "/api/v1/ports", ReadScreens, PEOPLE, gives Vec<PanePort>;
    "Make a one-time link to what listens on one of its ports"
    OPEN_PREVIEW(pane): Post "/api/v1/panes/{pane}/preview", ReadHistory, PEOPLE, body NewPreview, gives PreviewLink;
    "Let its viewers open one of its ports, or no longer"
    SHARE_PORT(pane): Put "/api/v1/panes/{pane}/shared-port", Operate, PEOPLE, body SharePort, gives NoContent;
    "Join a hub's WebSocket to one of its ports"
    TUNNEL(pane): Get "/api/v1/panes/{pane}/tunnel", Own, PEOPLE, query PortQuery, gives Bytes;
    "Set a pane's budget"
    SET_BUDGET(pane): Put "/api/v1/panes/{pane}/budget", Operate, PEOPLE, body Budget, gives Pane;
    "Give the changes of a pane's task as a patch"
    SHOW_PANE_PATCH(pane): Get "/api/v1/panes/{pane}/patch", Operate, InSpawned, query PatchQuery, gives Bytes;
    "List what waits for the caller"
    LIST_INBOX(): Get "/api/v1/inbox", ReadStatus, May, gives Vec<Item>;
    "List the saved prompts"
    LIST_SAVED_PROMPTS(): Get "/api/v1/saved-prompts", Operate, PEOPLE, gives Vec<SavedPrompt>;

    "Replace the saved prompts"
    SAVE_PROMPTS(): Put "/api/v1/saved-prompts", Operate, PEOPLE,
        body Vec<SavedPrompt>, gives Vec<SavedPrompt>;

    "List folders' entries"
    LIST_FILES(task): Post "/api/v1/tasks/{task}/tree", Operate, PEOPLE, body Folders, gives Vec<Listing>;

    "Read a file"
    READ_FILE(task): Get "/api/v1/tasks/{task}/files", Operate, PEOPLE, query FileQuery, gives Option<Document>;

    "Save a file"
    SAVE_FILE(task): Put "/api/v1/tasks/{task}/files", Operate, PEOPLE, body Save, gives Document;

    "Upload a file"
    UPLOAD_FILE(task): Post "/api/v1/tasks/{task}/files", Operate, PEOPLE,
        query DestinationQuery, body Bytes, gives Kept;

    "Rename a file"
    RENAME_FILE(task): Patch "/api/v1/tasks/{task}/files", Operate, PEOPLE, body Move, gives ();

    "Delete a file"
    DELETE_FILE(task): Delete "/api/v1/tasks/{task}/files", Operate, PEOPLE, query PathQuery, gives Kept;

    "Create a folder"
    CREATE_FOLDER(task): Post "/api/v1/tasks/{task}/files/folder", Operate, PEOPLE, query PathQuery, gives ();

    "Save edited text as a new file"
    SAVE_FILE_AS(task): Post "/api/v1/tasks/{task}/files/save-as", Operate, PEOPLE,
        body SaveAs, gives Document;

    "Download a file"
    DOWNLOAD_FILE(task): Get "/api/v1/tasks/{task}/files/download", Operate, PEOPLE, query FileQuery, gives Bytes;

    "Give a file's syntax colours"
    COLOUR_FILE(task): Get "/api/v1/tasks/{task}/files/colours", Operate, PEOPLE,
        query FileQuery, gives Colours;

    "Give the syntax colours of a text that is being edited"
    COLOUR_TEXT(task): Post "/api/v1/tasks/{task}/files/colours", Operate, PEOPLE, body Unsaved, gives Colours;

    "Blame a file"
    BLAME_FILE(task): Get "/api/v1/tasks/{task}/files/blame", Operate, PEOPLE, query FileQuery, gives Blame;

    "Find files by name"
    FIND_FILES(task): Get "/api/v1/tasks/{task}/files/names", Operate, PEOPLE, query SearchQuery, gives Found;

    "Search in files"
    SEARCH_FILES(task): Get "/api/v1/tasks/{task}/files/search", Operate, PEOPLE,
        query SearchQuery, gives Found;

    "Find the file that a terminal names"
    LOCATE_FILE(task): Get "/api/v1/tasks/{task}/files/locate", Operate, PEOPLE, query FileQuery, gives Upload;

    "Open a file in an editor's pane"
    EDIT_FILE(task): Post "/api/v1/tasks/{task}/files/editor", Operate, PEOPLE, body Edit, gives Pane;

    "List the notes"
    LIST_NOTES(task): Get "/api/v1/tasks/{task}/notes", Operate, PEOPLE, gives Vec<Note>;

    "Add a note"
    ADD_NOTE(task): Post "/api/v1/tasks/{task}/notes", Operate, PEOPLE, body Text, gives Note;

    "Save a note"
    SAVE_NOTE(task, note): Put "/api/v1/tasks/{task}/notes/{note}", Operate, PEOPLE, body Note, gives Note;

    "Discard a note"
    DISCARD_NOTE(task, note): Delete "/api/v1/tasks/{task}/notes/{note}", Operate, PEOPLE, gives Kept;

    "The service worker"
    SERVICE_WORKER(): Get "/worker.js", Anyone, May, gives Bytes;

    "List the caller's channels"
    LIST_CHANNELS(): Get "/api/v1/alerts", Personal, PEOPLE, gives Channels;

    "Mute or unmute all panes"
    MUTE(): Put "/api/v1/alerts", Personal, PEOPLE, body Mute, gives NoContent;

    "Subscribe to push"
    SUBSCRIBE(): Put "/api/v1/push", Personal, PEOPLE, body Subscription, gives NoContent;

    "Replace a subscription that a browser has replaced"
    RENEW_PUSH(): Post "/api/v1/push/renew", Anyone, PEOPLE, body Renewal, gives NoContent;

    "Unsubscribe from push"
    UNSUBSCRIBE(): Delete "/api/v1/push", Personal, PEOPLE, body Endpoint, gives NoContent;

    "Send a test push"
    TEST_PUSH(): Post "/api/v1/push/test", Personal, PEOPLE, body Endpoint, gives NoContent;

    "Add a webhook"
    ADD_WEBHOOK(): Post "/api/v1/webhooks", Operate, PEOPLE, body NewWebhook, gives Webhook;

    "Remove a webhook"
    REMOVE_WEBHOOK(webhook): Delete "/api/v1/webhooks/{webhook}", Operate, PEOPLE, gives NoContent;

    "Send a test to a webhook"
    TEST_WEBHOOK(webhook): Post "/api/v1/webhooks/{webhook}/test", Operate, PEOPLE, gives NoContent;

    "List who can be assigned"
    LIST_ASSIGNEES(pane): Get "/api/v1/panes/{pane}/assignees", Operate, PEOPLE, gives Vec<String>;

    "Assign a pane"
    ASSIGN(pane): Put "/api/v1/panes/{pane}/assignee", Operate, PEOPLE, body Assign, gives NoContent;

    "Follow or mute a pane"
    SET_INTEREST(pane): Put "/api/v1/panes/{pane}/interest", Personal, PEOPLE, body Heed, gives NoContent;

    "Show what panes use"
    SHOW_ACTIVITY(): Get "/api/v1/activity", ReadHistory, PEOPLE, gives Resources;

    "Metrics for Prometheus"
    METRICS(): Get "/metrics", ReadHistory, PEOPLE, gives Bytes;

    "End a process in a pane"
    END_PROCESS(pane): Post "/api/v1/panes/{pane}/processes/end", Operate, PEOPLE,
        body EndProcess, gives Pane;

    "List the open decisions"
    LIST_DECISIONS(): Get "/api/v1/decisions", ReadScreens, May, gives Vec<Decision>;

    "Answer a decision"
    ANSWER(decision): Post "/api/v1/decisions/{decision}/answer", Operate, NO_ANSWERS,
        body Answer, gives Answered;

    "Wait for a state"
    WAIT(pane): Get "/api/v1/panes/{pane}/wait", ReadHistory, May, query WaitQuery, gives Waited;

    "Explain the state"
    EXPLAIN(pane): Get "/api/v1/panes/{pane}/explain", ReadHistory, May, gives Vec<Explanation>;

    "List prompts and answers"
    LIST_TURNS(pane): Get "/api/v1/panes/{pane}/turns", ReadHistory, May, query TurnSearchQuery, gives Vec<Turn>;

    "Read the conversation"
    SHOW_CONVERSATION(pane): Get "/api/v1/panes/{pane}/conversation", ReadHistory, May,
        query ConversationQuery, gives Page;

    "Start another agent on the same work"
    HAND_OVER(pane): Post "/api/v1/panes/{pane}/hand-over", Operate, PEOPLE, body HandOver, gives Pane;

    "List past conversations"
    LIST_PAST(): Get "/api/v1/conversations", Operate, PEOPLE, query PastQuery, gives Vec<PastConversation>;

    "Read a past conversation"
    SHOW_PAST(conversation): Get "/api/v1/conversations/{conversation}", Operate, PEOPLE,
        query ConversationQuery, gives Page;

    "Search the conversations"
    SEARCH_CONVERSATIONS(): Get "/api/v1/search", ReadHistory, May, query WordsQuery, gives SearchResults;

    "Add up tokens and cost"
    SHOW_USAGE(): Get "/api/v1/usage", ReadHistory, May, query UsageQuery, gives UsageReport;

    "Give the syntax colours of some code"
    COLOUR_SNIPPET(): Post "/api/v1/colours", ReadHistory, PEOPLE, body Snippet, gives Vec<Vec<Span>>;

    "Mark a state as seen"
    MARK_SEEN(pane): Post "/api/v1/panes/{pane}/seen", ReadStatus, PEOPLE, body Seen, gives Pane;

    "Report a state"
    REPORT(pane): Post "/api/v1/panes/{pane}/report", Operate, InOwnPane, body Report, gives Pane;

    "Start or stop recording"
    SET_RECORDING(pane): Post "/api/v1/panes/{pane}/recording", Operate, PEOPLE,
        body Recording, gives Pane;

    "Export a recording"
    EXPORT_RECORDING(pane): Get "/api/v1/panes/{pane}/recording", Operate, PEOPLE, query RecordingQuery, gives Bytes;

    "Delete a recording"
    DELETE_RECORDING(pane): Delete "/api/v1/panes/{pane}/recording", Operate, PEOPLE,
        query RecordingQuery, gives Pane;

    "List the recordings"
    LIST_RECORDINGS(pane): Get "/api/v1/panes/{pane}/recordings", ReadHistory, PEOPLE, gives Vec<Tape>;

    "Give a recording's length and markers"
    OUTLINE_RECORDING(pane): Get "/api/v1/panes/{pane}/replay", ReadHistory, PEOPLE,
        query RecordingQuery, gives Outline;

    "Give a recording's frames, in postcard"
    REPLAY_FRAMES(pane): Get "/api/v1/panes/{pane}/replay/frames", ReadHistory, PEOPLE, query FramesQuery, gives Bytes;

    "Show how agents spent their time"
    SHOW_TIMELINE(): Get "/api/v1/timeline", ReadScreens, PEOPLE, query TimelineQuery, gives Timeline;
}
