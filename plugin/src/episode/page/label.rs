//! Tells an app's own words (its commands, menus and routes) from the data that it shows.
//!
//! As with any record, a text that is in doubt is data.

use crate::episode::call::path;
use crate::episode::{is_one_of, record};

/// A command is named in a few words. Anything longer is content.
const MOST_CHARS: usize = 40;
const MOST_WORDS: usize = 5;

/// Whether a text could be the label of a command: short, and without a number or anybody's name.
pub fn is_label(text: &str) -> bool {
    let is_plain = |c: char| c.is_alphabetic() || " '’&/-+.…?!()".contains(c);
    let is_acronym = |word: &str| word.len() <= 4 && word.bytes().all(|b| b.is_ascii_uppercase());
    // Any word may open a label with a capital. Later on, a capital marks a name.
    let is_general = |(at, word): (usize, &str)| {
        let is_name = if at == 0 { word.starts_with(char::is_lowercase) } else { word.starts_with(char::is_uppercase) };
        is_common(word) || is_acronym(word) || !(is_name || word.ends_with("'s") || word.ends_with("’s"))
    };
    text.chars().take(MOST_CHARS + 1).count() <= MOST_CHARS
        && text.chars().all(is_plain)
        && text.trim() == text
        && (1..=MOST_WORDS).contains(&words(text).count())
        && words(text).enumerate().all(is_general)
}

/// Whether a label opens with a word that any app might use. It is asked of labels that stand among data.
pub fn is_familiar(text: &str) -> bool {
    is_label(text) && words(text).next().is_some_and(is_common)
}

/// Whether a label has no other words than those.
pub fn is_stock(text: &str) -> bool {
    is_label(text) && words(text).all(is_common)
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphabetic() && !"'’".contains(c)).filter(|word| !word.is_empty())
}

fn is_common(word: &str) -> bool {
    let is_listed = |word: &str| {
        is_one_of!(
            word,
            "a about accept access account action add admin advanced all analytics and app apply approval approve archive as \
             assign attach back bar billing browse calendar cancel cell center change chart chat check choose clear close \
             column comment confirm consent contact continue cookie copy create csv customer cut dashboard data date delete \
             detail discard dismiss doc document done download draft duplicate edit email excel expense export field file \
             filter find finish folder for form format forward from general go got group help hide history home image import \
             in inbox insert invite invoice it item json later layout ledger library link list log mail main manage member \
             menu message more move my name navigation new next no not note notice notification now of off ok on open \
             option or order out overview page panel password paste payment pdf preference preview previous primary print \
             privacy product profile project publish purchase record redo refresh reject remove rename reply report \
             request reset restore review ribbon row run sale save search section security select send setting setup share \
             sheet show side sidebar sign skip sort start status submit summary tab table tag task team template text the \
             this tip title to tool toolbar tour undo up update upload user version view welcome what's what’s window with \
             workbook workspace xlsx yes your \
             导出 导入 下载 上传 保存 编辑 删除 新建 打开 关闭 取消 确定 提交 搜索 设置 文件 更多 打印 分享 审批 报表 工具栏"
        )
    };
    is_listed(word) || word.strip_suffix('s').is_some_and(is_listed)
}

/// A URL without its query and its anchor. A route after `#` is part of it.
pub fn document(url: &str) -> String {
    let (address, fragment) = url.split_once('#').unwrap_or((url, ""));
    let route = fragment.trim_start_matches('!');
    [address, if route.starts_with('/') { route } else { "" }].map(|part| part.split('?').next().unwrap_or("")).concat()
}

/// The page that a URL shows: its host and route, with `{id}` for whatever singles out one record.
pub fn page(url: &str) -> String {
    let document = document(url);
    let (host, path) = path::host_and_path(&document);
    let mut page = host;
    let mut in_collection = false;
    for segment in path::route(path).split('/').skip(1) {
        let is_slug = segment.contains(|c: char| c.is_uppercase() || "~@+".contains(c) || !c.is_ascii());
        let is_id = !segment.is_empty() && (in_collection || is_slug) && !words(segment).all(is_common);
        page.extend(["/", if is_id { path::ID } else { segment }]);
        in_collection =
            !is_id && (segment.ends_with('s') || record::names_records(segment) || is_one_of!(segment, "d u p wiki"));
    }
    page
}
