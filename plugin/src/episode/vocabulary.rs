//! The words that apps write their commands and errors in. They are what tells `Generate Packing Slip` from
//! `Message Smith`, and `ledger is locked` from `dana is locked`.

use crate::text::is_one_of;

/// So usual that a label made of them is the app's own, even in the midst of data.
const COMMON: &str = "a about accept access account action add admin advanced all analytics and app apply approval approve archive as \
    assign attach back bar billing browse calendar cancel cell center change chart chat check choose clear close \
    column comment confirm consent contact continue cookie copy create csv customer cut dashboard data date delete \
    detail discard dismiss doc document done download draft duplicate edit email excel expense export field file \
    filter find finish folder for form format forward from general go got group help hide history home image import \
    in inbox insert invite invoice it item json later layout ledger library link list log mail main manage member \
    menu message more move my name navigation new next no not note notice notification now of off ok on open option \
    or order out overview page panel password paste payment pdf preference preview previous primary print privacy \
    product profile project publish purchase record redo refresh reject remove rename reply report request reset \
    restore review ribbon row run sale save search section security select send setting setup share sheet show side \
    sidebar sign skip sort start status submit summary tab table tag task team template text the this tip title to \
    tool toolbar tour undo up update upload user version view welcome what's window with workbook workspace xlsx yes \
    your";

/// A label that opens with one of these is a command.
const VERBS: &str = "activate adjust agree allocate allow annotate audit authorize backup block book calculate capture categorize \
    checkout clone collapse combine compare compile complete compose compress configure connect convert crop \
    deactivate decline deny deploy disable disconnect dispatch distribute enable enroll enter escalate estimate \
    execute exit expand extract fetch finalize flag freeze fulfil fulfill generate get inspect install issue join \
    launch leave load lock login logout merge migrate modify monitor notify pause pay pin post prepare process \
    produce purge quit raise rebuild recalculate receive reconcile refund regenerate register reimburse release \
    reload renew reopen reorder replace reschedule resend resolve restart resume retrieve retry return revert revoke \
    scan schedule settle ship split stop subscribe suspend switch sync synchronize test toggle track transfer \
    translate unlock unpin unsubscribe validate verify void withdraw zoom";

/// These are nobody's name, though a record's title may be made of them.
const NOUNS: &str = "active activity address agenda agreement alert alt amount annual answer appointment article asset at attachment \
    attendance availability balance bank batch benefit board bookmark branch budget bulk bundle business by campaign \
    candidate card cart case cash catalog catalogue category certificate changes channel claim client cmd code \
    company content contract cost coupon course cover credit ctrl currency current custom daily database deal debit \
    default delivery department deposit device diagram directory discharge discount editor employee entries entry \
    error event external feed feedback final financial first flow full goal grade graph guide header health inactive \
    incident info insight internal into inventory job journal key label language last lead letter level license line \
    live local manifest map master media medical meeting memo metric mode model module month monthly notebook offer okay \
    online opportunity package packing partner patient payroll payslip per period permission photo pipeline pivot \
    plan policies policy portal position presentation price private proposal public quarter quarterly query queue \
    quick quote range rate raw receipt recent reference reminder resource response result revenue role roster rule \
    sample screen selected server service session shift shipment shipping slide slip snapshot source space \
    spreadsheet statement statistics step stock storage store subscription supplier support survey system tax theme \
    ticket time timeline timesheet today total transaction transcript trash type usage value vendor via video visit \
    voucher warehouse web week weekly without word work workflow worksheet year yearly";

/// What an error's sentence may open with. Any other capitalised word there may be somebody's name.
const OPENINGS: &str = "access account action all already amount an another any api argument at attribute authentication authorization bad \
    balance binder booking both branch bucket call can can't cannot card catalog column command conflict connection \
    could couldn't customer data database date denied did directory division do document duplicate each element empty \
    endpoint entry expected export expression failed failure fatal field file flag folder for forbidden format function \
    id illegal import in incorrect index input insufficient invalid invoice it item job key limit login malformed \
    message method missing module must name no not nothing object one only operation option order package page parameter \
    parse parser path payment permission please project query quota rate record refund refused rejected relation report \
    request required reservation resource row run schema server service session sheet sorry status subquery syntax table \
    target task that the there this ticket timeout token too tool transaction try type unable unauthorized undefined \
    unexpected unknown unprocessable unrecognized unsupported upload usage use user validation value version warning we \
    wrong you your";

/// What holds any sentence together, and what errors say of things.
const PROSE: &str = "a able about above absent after again against ago allowed also always am ambiguous anything \
    archived are aren array as available away backlog basic be because been before being below between binary \
    blocked body bonus boolean boundary box broken buffer busy but by byte cache capacity character charge checksum \
    child closed commit compatible constraint container corrupt could count country credential day deadline decimal \
    dependency deprecated destination didn digit disabled disk does doesn domain don down due duration during early \
    either eligible else enough even ever every exceed exist expire express fee few forbid foreign found frozen fund \
    gift give given greater had has hasn have haven he hello help her here hey hi high him his host hour how \
    identifier if instead integer interval is isn its just kind know large later least length less like ll long look \
    low mailbox make many match max maximum may me memory might min minimum minute much my near need negative \
    neither network never node none nor null number numeric often old once other our over overdue overflow own owner \
    paid parent past pattern pending port positive premium present protected provide quantity re read ready \
    recipient region regular remote repository require room root same scope see sent set shall she short should \
    signature since size small so sold some something soon specify standard state still string subject such symbolic \
    take tell than thank their them then these they those though threshold through timestamp topic twice two under \
    unique unit unless unpaid until upon url us used using valid variable ve very volume wait want was wasn weight \
    were what when where whether which while who whose why within won would write written yet zero zone";

/// Chinese has no spaces, so these are looked for inside a word.
const CHINESE: &str = "what’s 导出 导入 下载 上传 保存 编辑 删除 新建 打开 关闭 取消 确定 提交 搜索 设置 文件 更多 打印 分享 审批 报表 工具栏";

pub fn is_common(word: &str) -> bool {
    forms(word).any(|word| is_one_of!(word, COMMON) || is_one_of!(word, CHINESE))
}

pub fn opens_command(word: &str) -> bool {
    is_common(word) || is_one_of!(word, VERBS)
}

pub fn is_known(word: &str) -> bool {
    opens_command(word)
        || forms(word).any(|word| is_one_of!(word, NOUNS) || is_one_of!(word, VERBS))
        || ["tion", "tions", "ize", "ify"].iter().any(|ending| word.ends_with(ending))
        || (!word.is_ascii() && CHINESE.split(' ').any(|common| word.contains(common)))
}

pub fn opens_error(word: &str) -> bool {
    forms(word).any(|word| is_one_of!(word, OPENINGS))
}

/// Whether a word, in any of its forms, is one that says nothing of anybody.
pub fn is_ordinary(word: &str) -> bool {
    let is_listed = |word: &str| is_one_of!(word, PROSE) || is_known(word) || opens_error(word);
    // What is left of a short name, such as `Ted`, is a word only by chance.
    let stems = ["s", "es", "d", "ed", "ing", "ly"].into_iter().filter_map(|ending| word.strip_suffix(ending));
    is_listed(word) || stems.filter(|stem| stem.len() > 3).any(is_listed)
}

/// A word, and its singular.
fn forms(word: &str) -> impl Iterator<Item = &str> {
    [word].into_iter().chain(word.strip_suffix('s'))
}
