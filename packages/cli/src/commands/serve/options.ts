import { type Command, Option } from 'commander';
import { choice, count, type ModelOptions, names, wholeNumber, withModelOptions } from '../../arguments.js';

/** The options of `gpu-streams serve`. */
export interface ServeOptions extends ModelOptions {
  host: string;
  port: number;
  apiKey?: string;
  allowAnyone?: boolean;
  device?: string[];
  task?: 'embed' | 'rerank' | 'classify';
  truncate?: boolean;
  maxBody: number;
  maxInputs: number;
  maxQueue: number;
  drain: number;
}

/** Declares the arguments and options of `gpu-streams serve`. */
export function withServeOptions(command: Command): Command {
  command
    .argument('<model>', "a model's folder or Hub id")
    .option('--port <number>', 'the port, or 0 for any free one', wholeNumber(0, 65_535), 8080)
    .option('--host <address>', 'any but loopback needs --api-key or --allow-anyone', '127.0.0.1')
    .addOption(
      new Option('--api-key <key>', 'what clients must send as their bearer token').env(
        'GPU_STREAMS_API_KEY',
      ),
    )
    .option('--allow-anyone', 'listen beyond loopback with no key')
    .option('--device <id,...>', 'such as cuda:0,cuda:1 (default: every GPU, else the best device)', names)
    .addOption(
      choice(
        '--task <task>',
        'what the model is for (default: as its files say)',
        'embed',
        'rerank',
        'classify',
      ),
    )
    .option('--truncate', 'cut a text that is too long, unless its request says not to')
    .option('--max-body <bytes>', 'the largest request', count, 2 ** 22)
    .option('--max-inputs <n>', 'the most texts in a request', count, 2048)
    .option('--max-queue <n>', 'the most texts in hand, past which requests get 429', count, 32_768)
    .option('--drain <seconds>', 'how long the requests in hand may take after SIGTERM', wholeNumber(0), 30);
  return withModelOptions(command);
}
