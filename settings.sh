# shellcheck shell=bash
# The environment and JVM options that Synod runs under. The launcher, the images and the benchmarks' peers source it.

export OPT_OUT_TRACKING=true
# PyTorch's container images set this for Python. DJL would read it as a request for that version.
unset PYTORCH_VERSION
# conda's libtorch needs its own C++ library, and a JVM that links the system's loads that before any Java code runs.
if [ -n "${SYNOD_LIBTORCH:-}" ] && [ -f "$SYNOD_LIBTORCH/lib/libstdc++.so.6" ]; then
  LD_PRELOAD=$(realpath "$SYNOD_LIBTORCH/lib/libstdc++.so.6")${LD_PRELOAD:+:$LD_PRELOAD}
  export LD_PRELOAD
fi
# glibc otherwise hands large temporaries back to the kernel, and every step faults them in again.
export MALLOC_MMAP_MAX_=${MALLOC_MMAP_MAX_:-0}
export MALLOC_TRIM_THRESHOLD_=${MALLOC_TRIM_THRESHOLD_:-1073741824}
export MALLOC_TOP_PAD_=${MALLOC_TOP_PAD_:-67108864}
# Larger per-thread caches: a small model's step is hundreds of tiny allocations.
export GLIBC_TUNABLES=${GLIBC_TUNABLES:-glibc.malloc.mxfast=0:glibc.malloc.tcache_count=64}
# An OpenMP thread that spins as it waits triples a fit's time beside another busy process.
# Sleeping costs the sparse layer a tenth of its speed, so other commands keep the default.
case ${1:-} in fit | compare) export OMP_WAIT_POLICY=${OMP_WAIT_POLICY:-passive} ;; esac

jvm=(
  -XX:+UseSerialGC -Xmn96m -XX:MaxRAMPercentage=50 -XX:-UsePerfData
  # Less inlining: a step's time is in native code, and a busy compiler would take a core from it.
  -XX:FreqInlineSize=50 -XX:MaxInlineLevel=6
  -Xlog:disable # the JVM logs to standard output, which is for results
  --enable-native-access=ALL-UNNAMED -Dai.djl.offline=true
)
if [ -t 2 ] && [ "${TERM:-dumb}" != dumb ]; then jvm+=(-Dsynod.terminal=true); fi

java=${JAVA_HOME:+$JAVA_HOME/bin/}java

fail() {
  echo "synod: $1" >&2
  exit 1
}

# Changes whenever the JVM does, which invalidates a start-up cache.
describe_java() {
  ls -lL "$(command -v "$java")" 2>/dev/null || true
}

# It starts a JVM, so the launchers call it only when they build a start-up cache.
require_java() {
  command -v "$java" >/dev/null || fail "Java 25 or later is required, and $java was not found"
  local version
  version=$("$java" -version 2>&1 | sed -n 's/.* version "\([0-9]*\).*/\1/p')
  [ "${version:-0}" -ge 25 ] || fail "Java 25 or later is required, and $java is Java ${version:-of an unknown version}; set JAVA_HOME"
}
