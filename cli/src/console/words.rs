//! The two languages, and the engine's closed vocabularies in each.

use axum::http::{HeaderMap, header};
use ttse_plugin::asset::review::Grade;
use ttse_plugin::asset::{Kind, Origin, Stance, Status};
use ttse_plugin::episode::Outcome;
use ttse_plugin::episode::attribution::Blame;
use ttse_plugin::episode::figures::Measure;
use ttse_plugin::ontology::pack::{Mode, ReviewLevel, Risk};
use ttse_plugin::ontology::review::Choice;
use ttse_plugin::recall::explain::Why;
use ttse_plugin::report::holdout::Verdict;

use Tone::{Accent, Bad, Good, Plain, Wary};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Language {
    English,
    Chinese,
}

impl Language {
    /// The person's choice, or else their browser's first.
    pub fn of(headers: &HeaderMap) -> Self {
        let accepted = || Some(headers.get(header::ACCEPT_LANGUAGE)?.to_str().ok()?.to_lowercase());
        let wanted = super::gate::cookie(headers, "ttse_lang").or_else(accepted);
        if wanted.is_some_and(|tag| tag.starts_with("zh")) { Self::Chinese } else { Self::English }
    }

    pub fn pick<T>(self, english: T, chinese: T) -> T {
        if self == Self::Chinese { chinese } else { english }
    }
}

/// A colour with a meaning. It is the name of a class in the stylesheet.
#[derive(Debug, Clone, Copy, strum::Display)]
#[strum(serialize_all = "snake_case")]
pub enum Tone {
    Plain,
    Accent,
    Good,
    Wary,
    Bad,
}

/// What an action has done.
#[derive(Debug, Clone, Copy, strum::EnumString, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Done {
    Saved,
    AwaitsApproval,
    Disabled,
    Enabled,
    RolledBack,
    Approved,
    Rejected,
    Checked,
    Shared,
    Feedback,
    Decided,
    Proposed,
    NothingProposed,
}

/// A value that has a name in English and in Chinese, and a tone.
pub trait Word: Copy {
    fn word(self) -> (&'static str, &'static str, Tone);
}

macro_rules! words {
    ($($type:ty { $($variant:pat => $english:literal $chinese:literal $tone:ident,)* })*) => {
        $(impl Word for $type {
            fn word(self) -> (&'static str, &'static str, Tone) {
                match self { $($variant => ($english, $chinese, $tone),)* }
            }
        })*
    };
}

words! {
    Kind {
        Self::Fact => "FACT" "事实" Plain,
        Self::Tip => "TIP" "技巧" Plain,
        Self::Skill => "Skill" "技能" Plain,
        Self::Playbook => "Playbook" "编排" Plain,
    }
    Status {
        Self::Candidate => "Candidate" "候选" Plain,
        Self::Proposed => "Proposed" "待审批" Accent,
        Self::Active => "Active" "生效中" Good,
        Self::Doubted => "Doubted" "存疑" Wary,
        Self::Disabled => "Disabled" "已停用" Bad,
        Self::Retired => "Retired" "已退役" Plain,
    }
    Origin {
        Self::Mined => "Mined from tool results" "从工具结果中挖掘" Plain,
        Self::Model => "Written by a model" "由模型撰写" Plain,
        Self::Document => "Read in a document" "来自文档" Plain,
        Self::Agent => "Proposed by an agent" "由智能体提出" Plain,
        Self::Person => "Written by a person" "由人撰写" Plain,
    }
    Stance {
        Self::Supports => "Supports" "支持" Good,
        Self::Contradicts => "Contradicts" "反驳" Bad,
    }
    Outcome {
        Self::Success => "Succeeded" "成功" Good,
        Self::Failure => "Failed" "失败" Bad,
        Self::Unknown => "Unscored" "未评分" Plain,
    }
    Blame {
        Self::Memory => "Memory" "记忆" Wary,
        Self::Skill => "A skill" "技能" Wary,
        Self::Playbook => "A playbook" "编排" Wary,
        Self::External => "An outside cause" "外部原因" Plain,
        Self::Ambiguous => "Several causes" "多种原因" Plain,
        Self::Weak => "Too little evidence" "证据不足" Plain,
    }
    Grade {
        Self::Passed => "Passed" "通过" Good,
        Self::Inconclusive => "Inconclusive" "尚无结论" Wary,
        Self::Failed => "Failed" "未通过" Bad,
    }
    Measure {
        Self::Success => "Success" "成功率" Good,
        Self::Calls => "Calls per task" "每任务调用数" Accent,
        Self::FailedCalls => "Failed calls per task" "每任务失败调用数" Wary,
        Self::Milliseconds => "Time per task" "每任务耗时" Plain,
        Self::InputTokens => "Input tokens" "输入 token" Plain,
        Self::OutputTokens => "Output tokens" "输出 token" Plain,
        Self::Tokens => "All tokens" "全部 token" Plain,
    }
    Verdict {
        Self::NoHoldout => "Not measured" "未测量" Plain,
        Self::TooEarly => "Too early" "为时尚早" Plain,
        Self::NoClearDifference => "No clear difference" "无明显差异" Plain,
        Self::Better => "Better" "更好" Good,
        Self::Worse => "Worse" "更差" Bad,
        Self::Mixed => "Mixed" "有好有差" Wary,
    }
    Choice {
        Self::Pass => "Pass" "通过" Good,
        Self::Revise => "Revise" "需修改" Wary,
        Self::Escalate => "Escalate" "上报" Bad,
    }
    Mode {
        Self::Log => "Warns" "警告" Wary,
        Self::Enforce => "Denies" "拒绝" Bad,
    }
    Risk {
        Self::Low => "Low risk" "低风险" Plain,
        Self::Medium => "Medium risk" "中风险" Wary,
        Self::High => "High risk" "高风险" Bad,
    }
    ReviewLevel {
        Self::None => "No review" "不审查" Plain,
        Self::Checkpoint => "One reviewer" "单人审查" Accent,
        Self::Committee => "Committee" "委员会审查" Accent,
    }
    Why {
        Self::Pinned => "Pinned for every task" "已置顶，告知每个任务" Good,
        Self::Named => "Shares words with the request" "与请求有相同的词" Good,
        Self::Alike => "Bears on requests like this" "与类似的请求相关" Good,
        Self::Procedure => "For this kind of task" "适用于此类任务" Good,
        Self::Companion => "Belongs with a match" "随匹配项一同给出" Good,
        Self::OverBudget => "No room in the budget" "超出字数预算" Wary,
        Self::NotActive(Status::Candidate) => "Too little evidence yet" "证据尚不足" Plain,
        Self::NotActive(Status::Proposed) => "Waits for approval" "等待审批" Accent,
        Self::NotActive(Status::Doubted) => "Contradicted by a result" "被工具结果反驳" Wary,
        Self::NotActive(Status::Disabled) => "Disabled by a person" "已被人停用" Bad,
        Self::NotActive(_) => "Retired" "已退役" Plain,
        Self::OtherScope => "Another user’s or account’s" "属于其他用户或账号" Plain,
        Self::KindNotInjected => "inject_kinds leaves this kind out" "inject_kinds 不含此类型" Plain,
        Self::Overridden => "A narrower scope wins" "被更小的作用域覆盖" Plain,
        Self::KeptForTheCall => "Told when a call meets it" "调用遇到时才告知" Plain,
        Self::WeakMatch => "Too weak a match" "匹配太弱" Plain,
        Self::Outranked => "Better matches were chosen" "已选用更好的匹配" Plain,
    }
    Done {
        Self::Saved => "Saved." "已保存。" Good,
        Self::AwaitsApproval => "Saved. No task is told it until it is approved." "已保存，批准之后才会告知任务。" Good,
        Self::Disabled => "No task is told this any more." "不再告知任何任务。" Good,
        Self::Enabled => "Enabled." "已启用。" Good,
        Self::RolledBack => "Rolled back, as a new version." "已回滚，并记为新版本。" Good,
        Self::Approved => "Approved. Tasks are told it from now on." "已批准，此后的任务会得到它。" Good,
        Self::Rejected => "Rejected. It is not proposed again without new evidence." "已驳回，没有新证据不会再次提出。" Good,
        Self::Checked => "Checked against the recorded tasks." "已用记录的任务检查。" Good,
        Self::Shared => "Shared. It waits for approval in its new scope." "已共享，正在新的作用域中等待审批。" Good,
        Self::Feedback => "Your feedback is recorded." "反馈已记录。" Good,
        Self::Decided => "Decided. The host learns of it when it asks again." "已裁决，宿主再次询问时即可得知。" Good,
        Self::Proposed => "There are new or changed proposals." "有新的或更新的提案。" Good,
        Self::NothingProposed => "Nothing new: a skill needs several runs of a kind that went well." "没有新提案：技能需要同类任务多次成功。" Plain,
    }
}
