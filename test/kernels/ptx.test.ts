import { spawnSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { checkConventions } from '../../packages/core/dist/compile/conventions.js';
import { adaptPtx } from '../../packages/core/dist/compile/ptx.js';
import { gpuError } from '../conformance/support/rig.ts';
import { scratchFolder } from '../support/scratch.ts';

/** PTX in the form that NVIDIA's OpenCL compiler gives it, with each of its conventions. */
const PTX = `.version 8.0
.target sm_75, texmode_independent
.address_size 64

.func  (.param .b32 func_retval0) vprintf
(
	.param .b64 vprintf_param_0,
	.param .b64 vprintf_param_1
)
;
.global .align 1 .b8 _$_str[3] = {37, 100};
.const .align 4 .b8 table[8] = {1, 0, 0, 0, 2};

.global .samplerref nearest = { filter_mode = nearest };

.entry picture(
	.param .texref picture_param_0
)
{
	ret;

}
	// .globl	k
.entry k(
	.param .u64 .ptr .shared .align 4 k_param_1,
	.param .u64 .ptr .const .align 4 k_param_10
)
{
	.reg .b32 	%r<5>;
	.reg .b64 	%rd<3>;
	ld.param.u64 	%rd1, [k_param_1];
	ld.param.u64 	%rd2, [k_param_10];
	mov.b32 	%r1, %envreg3;
	mov.b32 	%r2, %envreg7;
	mov.b32 	%r3, %envreg9;
	ld.const.u32 	%r4, [%rd2];
	st.shared.u32 	[%rd1], %r4;
	ret;

}

.metadata_section {

.metadata 0 {
	"cl_kernel_arg_name",
	"o"
}

} // end of .metadata_section
`;

describe("the edits to the driver's PTX", () => {
  test("replace each of OpenCL's conventions", () => {
    const edited = adaptPtx(PTX).replace(/\s+/g, ' ');
    expect(edited).not.toMatch(/envreg|\.const|\.ptr|metadata|picture|sampler/);
    expect(edited).toContain('%r1, 0; mov.b32 %r2, %nctaid.y; mov.b32 %r3, 3; ld.global.nc.u32');
    expect(edited.match(/add\.u64 %rd\d/g)).toEqual(['add.u64 %rd1']);
    expect(edited).toContain('.extern .func');
    expect(edited).toContain('{37, 100, 0}');
  });

  test('give PTX that ptxas takes', ({ skip }) => {
    const folder = scratchFolder();
    writeFileSync(join(folder, 'k.ptx'), adaptPtx(PTX));
    const env = { PATH: `${process.env.PATH}:/usr/local/cuda/bin` };
    const { error, status, stderr } = spawnSync('ptxas', ['-arch=sm_90', 'k.ptx'], {
      cwd: folder,
      encoding: 'utf8',
      env,
    });
    skip(error !== undefined, 'ptxas is not installed');
    expect({ status, stderr }).toEqual({ status: 0, stderr: '' });
  });

  test.for([
    ['%envreg9', '%envreg10', /%envreg10/],
    ['ld.param.u64 	%rd1, [k_param_1]', 'mov.b64 	%rd1, k_param_1', /indirect use/],
    ['.ptr .const', '.ptr .local', /\.ptr \.local/],
    [') vprintf', ') enqueue', /function enqueue/],
    ['[3] = {37, 100}', '[5] = {37, 118, 52, 100}', /printf/],
    ['.address_size 64', '.address_size 32', /64-bit/],
  ])('refuse PTX in which %s has become %s', ([known, unknown, reason]) => {
    const adapt = () => adaptPtx(PTX.replace(known, unknown));
    expect(adapt).toThrow(gpuError('COMPILE'));
    expect(adapt).toThrow(reason);
  });

  test('are not trusted if the trial kernel gives a wrong result', async () => {
    await expect(checkConventions(async (_, bytes) => new Uint8Array(bytes))).rejects.toEqual(
      gpuError('UNSUPPORTED'),
    );
  });
});
