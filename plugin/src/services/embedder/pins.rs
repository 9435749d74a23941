//! Exactly which files `ttse model pull` fetches.

/// The commit of the default model's repository.
pub(super) const REVISION: &str = "751bff37182d3f1213fa05d7196b954e230abad9";

/// The default model's files and their SHA-256.
pub(super) const FILES: [(&str, &str); 2] = [
    ("tokenizer.json", "da0e79933b9ed51798a3ae27893d3c5fa4a201126cef75586296df9b4d2c62a0"),
    ("onnx/model_quantized.onnx", "afdb6f1a0e45b715d0bb9b11772f032c399babd23bfc31fed1c170afc848bdb1"),
];

/// One of Microsoft's `onnxruntime` wheels, and the library inside it. No Python is involved in using it.
pub(super) struct Runtime {
    /// As in `std::env::consts`: the system and the architecture.
    pub platform: (&'static str, &'static str),
    pub wheel: &'static str,
    pub wheel_sha256: &'static str,
    pub library: &'static str,
    pub library_sha256: &'static str,
}

/// 1.23.2 still has a build for Intel Macs, and predates the telemetry client of later Linux and macOS builds.
pub(super) const RUNTIMES: [Runtime; 5] = [
    Runtime {
        platform: ("macos", "aarch64"),
        wheel: "onnxruntime-1.23.2-cp312-cp312-macosx_13_0_arm64.whl",
        wheel_sha256: "b8f029a6b98d3cf5be564d52802bb50a8489ab73409fa9db0bf583eabb7c2321",
        library: "onnxruntime/capi/libonnxruntime.1.23.2.dylib",
        library_sha256: "92500010659b052368797e30c1841956b0efd699a8061ef8b3b25f27449c86e7",
    },
    Runtime {
        platform: ("macos", "x86_64"),
        wheel: "onnxruntime-1.23.2-cp312-cp312-macosx_13_0_x86_64.whl",
        wheel_sha256: "218295a8acae83905f6f1aed8cacb8e3eb3bd7513a13fe4ba3b2664a19fc4a6b",
        library: "onnxruntime/capi/libonnxruntime.1.23.2.dylib",
        library_sha256: "41e7960eccef34f60ca21d091d37bc97d0e70a0b4ce902babf5f795a76e1af74",
    },
    Runtime {
        platform: ("linux", "aarch64"),
        wheel: "onnxruntime-1.23.2-cp312-cp312-manylinux_2_27_aarch64.manylinux_2_28_aarch64.whl",
        wheel_sha256: "76ff670550dc23e58ea9bc53b5149b99a44e63b34b524f7b8547469aaa0dcb8c",
        library: "onnxruntime/capi/libonnxruntime.so.1.23.2",
        library_sha256: "ab8c4363e06ac80b3d1279ea55ebea44e906c5b131ba783ff684a067540c0e94",
    },
    Runtime {
        platform: ("linux", "x86_64"),
        wheel: "onnxruntime-1.23.2-cp312-cp312-manylinux_2_27_x86_64.manylinux_2_28_x86_64.whl",
        wheel_sha256: "0f9b4ae77f8e3c9bee50c27bc1beede83f786fe1d52e99ac85aa8d65a01e9b77",
        library: "onnxruntime/capi/libonnxruntime.so.1.23.2",
        library_sha256: "718c3fb0785d5ea06061b92c32ce4ad35be1bd4c71ae6192efe06f1ab21f0f8a",
    },
    Runtime {
        platform: ("windows", "x86_64"),
        wheel: "onnxruntime-1.23.2-cp312-cp312-win_amd64.whl",
        wheel_sha256: "25de5214923ce941a3523739d34a520aac30f21e631de53bba9174dc9c004435",
        library: "onnxruntime/capi/onnxruntime.dll",
        library_sha256: "462ea8e85b881b26388c595f96b1b9b39e57565aa4725fe29136695c1ead179f",
    },
];
