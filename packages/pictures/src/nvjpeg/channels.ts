// nvJPEG's hardware back end waits for each picture on streams of its own, which take up nearly all of CUDA's default of
// eight hardware channels. A consumer's stream then shares a channel with one of them, and decoding waits for all of its
// queued kernels: 1,800 pictures a second were measured in place of 24,000. CUDA reads this variable once, as it starts,
// and that is usually before any pictures are opened, so importing gpu-streams/pictures or /data sets it.
process.env.CUDA_DEVICE_MAX_CONNECTIONS ??= '32';
