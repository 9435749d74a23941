//! The English words for those in a Chinese name, so that the rules need one vocabulary.

use crate::text::words;

/// Chinese sets no spaces, so each entry is looked for anywhere in a name.
const GLOSSARY: &[(&str, &str)] = &[
    ("查询", "query"),
    ("查看", "view"),
    ("获取", "get"),
    ("读", "read"),
    ("列出", "list"),
    ("列表", "list"),
    ("搜索", "search"),
    ("查找", "find"),
    ("结构", "schema"),
    ("描述", "describe"),
    ("字段", "fields"),
    ("数据库", "database"),
    ("目录", "folder"),
    ("执行", "execute"),
    ("运行", "run"),
    ("创建", "create"),
    ("新建", "create"),
    ("添加", "add"),
    ("写", "write"),
    ("保存", "save"),
    ("删除", "delete"),
    ("等待", "wait"),
    ("用户", "user"),
    ("客户", "customer"),
    ("顾客", "customer"),
    ("会员", "member"),
    ("员工", "employee"),
    ("患者", "patient"),
    ("学生", "student"),
    ("乘客", "passenger"),
    ("人", "person"),
    ("姓名", "surname"),
    ("账号", "account"),
    ("账户", "account"),
    ("邮箱", "email"),
    ("电话", "phone"),
    ("手机", "phone"),
    ("地址", "address"),
    ("订单", "order"),
    ("发票", "invoice"),
    ("工单", "ticket"),
    ("预订", "booking"),
    ("我的", "my"),
    ("格式", "format"),
    ("类型", "type"),
    ("状态", "status"),
    ("区域", "region"),
    ("环境", "environment"),
    ("项目", "project"),
];

/// A name's own words, then the English for any Chinese ones.
pub fn senses(name: &str) -> impl Iterator<Item = &str> {
    let entries = if name.is_ascii() { &[] } else { GLOSSARY };
    words(name).chain(entries.iter().filter(move |(chinese, _)| name.contains(chinese)).map(|(_, english)| *english))
}
