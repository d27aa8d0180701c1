//! Something about a job that its user should know.

use std::fmt;

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Level {
    Info,
    Warning,
}

/// Scripts match on these names, and docs/loop.md links here for the list.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FindingCode {
    AgentChanged,
    AgentFailed,
    BranchDiffers,
    BudgetNotEnforced,
    CheckoutChanged,
    CommandFailed,
    DependenciesInstalled,
    EditSavedAside,
    Flaky,
    GitStateDiffers,
    GraderChangedSource,
    HeldOutFailed,
    HeldOutNotRun,
    HookFailed,
    InstallSkipped,
    JudgeFilesLeftOut,
    KnownFailures,
    MovedToIgnoredPath,
    NewTests,
    NoexecTmpdir,
    NoPreset,
    NoRunLog,
    NotInCopy,
    NotPushed,
    NotStored,
    OtherCheckoutUsed,
    OutcomeNotMet,
    OutcomePassed,
    PassUnconfirmed,
    PinChanged,
    ProtectedChangeRefused,
    ProtectedFilesTouched,
    ReadOnlyFileSystem,
    RemoteDiffers,
    RolledBack,
    RunLeftGoing,
    SecretInChanges,
    SuspectedShortcut,
    TaskNotAttempted,
    TestResultsUnavailable,
    TestsChanged,
    TestsFailed,
    UncommittedWorkDiscarded,
    UnknownKey,
    WorkflowChanged,
}

impl FindingCode {
    /// Whether it only says how the job ended.
    pub fn is_ending(self) -> bool {
        matches!(self, Self::OutcomePassed | Self::OutcomeNotMet)
    }
}

impl fmt::Display for FindingCode {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.serialize(f)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Finding {
    pub code: FindingCode,
    pub level: Level,
    pub message: String,
}

impl Finding {
    pub fn info(code: FindingCode, message: impl Into<String>) -> Self {
        Self { code, level: Level::Info, message: message.into() }
    }

    pub fn warning(code: FindingCode, message: impl Into<String>) -> Self {
        Self { level: Level::Warning, ..Self::info(code, message) }
    }

    pub fn hide_content(&mut self) {
        if self.code != FindingCode::OutcomePassed {
            self.message = self.code.to_string().replace('_', " ");
        }
    }
}
