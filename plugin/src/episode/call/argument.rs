//! What an argument is, by the words that tools commonly use for it or else by its value.

use serde_json::{Map, Value};

use super::sql;
use crate::episode::record;
use crate::text::{is_one_of, pattern};

/// No more values than this are tried as what a call is about.
const MOST_SUBJECTS: usize = 4;

/// The argument that holds a call's statement or command, if it has one.
pub fn main_text(args: &Value) -> Option<&str> {
    match args {
        Value::Object(fields) => {
            text_of(fields, |key| is_statement_key(key) || is_command_key(key)).or_else(|| any_statement(fields))
        }
        other => other.as_str(),
    }
}

/// SQL under a key that does not announce it.
pub fn any_statement(fields: &Map<String, Value>) -> Option<&str> {
    fields.values().filter_map(Value::as_str).find(|text| sql::is_unmistakable(text))
}

/// The folder that a call says it runs in.
pub fn folder_of(args: &Value) -> Option<&str> {
    text_of(args.as_object()?, is_folder_key)
}

pub fn is_folder_key(key: &str) -> bool {
    is_one_of!(key, "cwd workdir working_dir working_directory")
}

pub fn text_of(fields: &Map<String, Value>, is_key: impl Fn(&str) -> bool) -> Option<&str> {
    fields.iter().filter(|(key, _)| is_key(key)).find_map(|(_, value)| value.as_str()).filter(|text| !text.is_empty())
}

pub fn is_statement_key(key: &str) -> bool {
    is_one_of!(key, "sql query statement stmt sql_query sqlquery q input")
}

pub fn is_command_key(key: &str) -> bool {
    is_one_of!(key, "command cmd commands command_line commandline 命令")
}

pub fn is_host_key(key: &str) -> bool {
    is_one_of!(
        key,
        "host hostname server cluster instance connection container bucket repo repository env environment tenant 主机"
    )
}

pub fn is_database_key(key: &str) -> bool {
    is_one_of!(
        key,
        "database db db_name dbname database_name db_id db_path catalog dataset schema schema_name keyspace source datasource data_source warehouse 数据库 库名"
    )
}

pub fn is_table_key(key: &str) -> bool {
    is_one_of!(key, "table table_name tablename table_names collection sheet sheet_name entity sobject 表 表名")
}

pub fn is_column_key(key: &str) -> bool {
    is_one_of!(key, "column columns column_name col cols field fields select order_by sort_by group_by 列 列名 字段")
}

pub fn is_path_key(key: &str) -> bool {
    is_one_of!(
        key,
        "path file file_path filepath filename file_name dir directory folder dir_path target_file notebook_path 路径 文件 文件名 目录"
    )
}

/// The argument that says which of its jobs a tool is to do.
pub fn is_operation_key(key: &str) -> bool {
    is_one_of!(key, "action op operation verb subcommand command cmd 操作")
}

/// An argument that only wraps further ones.
pub fn is_envelope_key(key: &str) -> bool {
    is_one_of!(key, "params parameters args arguments options body json data payload filter filters where")
}

/// Whether a value is the path of a file, whatever its argument is called.
pub fn is_path(value: &str) -> bool {
    value.contains('/') && pattern!(r"\A[\w.~/-]*/[\w.-]*\.[A-Za-z][A-Za-z0-9]{0,6}\z").is_match(value)
}

/// The plain values of a call, of which one may be the container of another: the object that has a field.
pub fn subjects(args: &Value) -> impl Iterator<Item = &str> {
    let fields = args.as_object().into_iter().flatten();
    let about = fields.filter(|(key, _)| !is_operation_key(key) && *key != "method" && !record::holds_records(key));
    about.filter_map(|(_, value)| value.as_str()).filter(|value| record::is_catalogue_value(value)).take(MOST_SUBJECTS)
}

/// A call's arguments, with those in an envelope as `body.currency`.
pub fn all(args: &Value) -> impl Iterator<Item = (String, &Value)> {
    args.as_object().into_iter().flatten().flat_map(|(key, value)| {
        let inner = value.as_object().filter(|_| is_envelope_key(key));
        let wrapped = inner.into_iter().flatten().map(move |(inner, value)| (format!("{key}.{inner}"), value));
        inner.is_none().then(|| (key.clone(), value)).into_iter().chain(wrapped)
    })
}

/// An argument's value, if it is a setting and not a record.
pub fn constant(key: &str, value: &Value) -> Option<String> {
    match value {
        Value::Bool(value) => Some(value.to_string()),
        Value::String(value)
            if record::is_catalogue_value(value) && !record::holds_records(key.rsplit('.').next().unwrap_or(key)) =>
        {
            Some(value.clone())
        }
        _ => None,
    }
}
