import { show } from '#support';
import { countIn, type Folder, requireOneOf, unsupported } from '../folder/folder.js';
import { Graph } from './graph.js';
import { FLOAT, Weights } from './weights.js';

const ACTIVATIONS: Record<string, string> = {
  Identity: 'Identity',
  Tanh: 'Tanh',
  ReLU: 'Relu',
  Sigmoid: 'Sigmoid',
};

/** The graph of a `Dense` module of sentence-transformers, which takes and gives a vector for each text. */
export async function writeDense(folder: Folder): Promise<Graph> {
  const settings = await folder.settings('config.json', true);
  requireOneOf(settings, 'use_residual', false);
  for (const key of ['module_input_name', 'module_output_name'])
    requireOneOf(settings, key, 'sentence_embedding');
  const name = settings.activation_function ?? 'torch.nn.Tanh';
  const activation = ACTIVATIONS[/^torch\..*\.([A-Z]\w+)$/.exec(String(name))?.[1] ?? ''];
  if (!activation) throw unsupported(`the activation ${show(name)} of its Dense module is not implemented`);

  const [inputs, outputs] = [countIn(settings, 'in_features'), countIn(settings, 'out_features')];
  const g = new Graph(await Weights.open(await folder.require('model.safetensors')));
  const x = g.input('x', FLOAT, ['batch', inputs]);
  const y =
    settings.bias === false
      ? g.op('MatMul', [x, g.matrix('linear', inputs, outputs)])
      : g.linear('linear', x, inputs, outputs);
  g.output('y', FLOAT, ['batch', outputs], g.op(activation, [y]));
  return g;
}
