// An HTTP service that answers an uploaded picture with its top five classes, by an ImageNet model.
//
//   node examples/dist/classify-server.js resnet50.pt2 labels.txt
//   curl 127.0.0.1:8080 --data-binary @cat.jpg
import { readFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { GpuError, openDevice, type Stream } from 'gpu-streams';
import { loadModel } from 'gpu-streams/models';
import { loadOps } from 'gpu-streams/ops';
import { createImageDecoder } from 'gpu-streams/pictures';

const [modelFile = 'resnet50.pt2', labelFile = 'labels.txt'] = process.argv.slice(2);
const labels = (await readFile(labelFile, 'utf8')).trim().split(/\r?\n/);
const device = await openDevice();
const model = await loadModel(device, modelFile, { provider: process.env.CPU ? 'cpu' : undefined });
const ops = await loadOps(device);
const imageNet = { size: 224, resize: 256, mean: [0.485, 0.456, 0.406], std: [0.229, 0.224, 0.225] };
const dtype = model.inputs[0]?.dtype === 'f16' ? 'f16' : 'f32';
const decoder = await createImageDecoder(device, { ...imageNet, dtype });

async function classify(uploads: Buffer[], stream: Stream) {
  const { image, errors } = await decoder.run(stream, uploads);
  using pictures = image;
  using logits = (await model.run(stream, [pictures]))[0];
  using odds = device.alloc('f32', logits.shape);
  ops.softmax(stream, logits, { into: odds });
  const top = ops.topK(stream, odds, 5);
  using values = top.values;
  using indices = top.indices;
  const [scores, ids] = await Promise.all([stream.read(values), stream.read(indices)]);
  const answers = Array.from(ids, (id, at) => ({ label: labels[id], score: scores[at] }));
  return errors.map((error, row) => error ?? answers.slice(5 * row, 5 * row + 5));
}
const maxSize = Math.min(64, model.batchSizes.max);
const batcher = device.createPool({ streams: 2 }).batcher(classify, { maxSize });

const server = createServer(async (request, response) => {
  const reply = (status: number, body: object) =>
    response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body));
  if (!(Number(request.headers['content-length']) <= 2 ** 25))
    return reply(413, { error: 'Post one picture of at most 32 MiB, with a Content-Length' });
  try {
    reply(200, await batcher.run(await buffer(request)));
  } catch (error) {
    const code = error instanceof GpuError && error.code;
    if (code === 'BAD_DATA') return reply(400, { error: (error as GpuError).message });
    if (code !== 'OVERFLOW' && request.complete) console.error(error);
    reply(code === 'OVERFLOW' ? 503 : 500, { error: 'The picture was not classified' });
  }
});
server.listen(Number(process.env.PORT ?? 8080), '127.0.0.1', () => console.log(server.address()));
