//! A library that exports a module of the rail's name and version, with another layout.

// All come from the code that abi_stable's macros write.
#![allow(unsafe_code, non_local_definitions)]

use abi_stable::StableAbi;
use abi_stable::library::RootModule;
use abi_stable::prefix_type::PrefixTypeTrait;
use abi_stable::sabi_types::VersionStrings;

#[repr(C)]
#[derive(StableAbi)]
#[sabi(kind(Prefix(prefix_ref = ModuleRef)))]
pub struct Module {
    pub log_to: usize,
    #[sabi(last_prefix_field)]
    pub configure: usize,
}

impl RootModule for ModuleRef {
    abi_stable::declare_root_module_statics! {ModuleRef}
    const BASE_NAME: &'static str = "ttse_plugin";
    const NAME: &'static str = "ttse";
    const VERSION_STRINGS: VersionStrings = <ttse_host_api::abi::ModuleRef as RootModule>::VERSION_STRINGS;
}

#[abi_stable::export_root_module]
fn module() -> ModuleRef {
    Module { log_to: 0, configure: 0 }.leak_into_prefix()
}
