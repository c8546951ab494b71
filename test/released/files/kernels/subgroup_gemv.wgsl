// In the manner of ratchet: a subgroup sums along k, then the subgroups' sums meet in workgroup memory.
enable subgroups;

struct Invocation {
  @builtin(workgroup_id) group: vec3u,
  @builtin(local_invocation_index) index: u32,
  @builtin(subgroup_invocation_id) lane: u32,
  @builtin(subgroup_size) size: u32,
}
struct Meta { @size(16) m: u32, @align(16) n: u32, k: u32 }

@group(0) @binding(0) var<storage, read> X: array<f32>;
@group(0) @binding(1) var<storage, read> W: array<f32>;
@group(0) @binding(2) var<storage, read_write> Y: array<f32>;
@group(1) @binding(0) var<uniform> metadata: Meta;

const THREADS = 128u;
var<workgroup> partial: array<f32, THREADS / 4>;
var<workgroup> taken: atomic<u32>;

@compute @workgroup_size(THREADS)
fn main(me: Invocation) {
  var sum = 0f;
  for (var p = me.index; p < metadata.k; p += THREADS) {
    sum = fma(X[me.group.y * metadata.k + p], W[p * metadata.n + me.group.x], sum);
  }
  sum += subgroupShuffleXor(sum, 1u);
  sum = subgroupAdd(select(0.0, sum, me.lane % 2 == 0));
  if subgroupElect() { partial[atomicAdd(&taken, 1)] = sum; }
  workgroupBarrier();
  if me.index == 0 {
    var total = 0f;
    for (var slot = 0u; slot < atomicLoad(&taken); slot++) { total += partial[slot]; }
    Y[me.group.y * metadata.n + me.group.x] = total;
  }
}
