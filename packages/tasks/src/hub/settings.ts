// The variables that Hugging Face's own clients read.

import { readFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import { join } from 'node:path';

export interface HubSettings {
  endpoint: string;
  token: string | undefined;
  isOffline: boolean;
  cache: string;
}

export async function hubSettings(): Promise<HubSettings> {
  const { HF_ENDPOINT, HF_HOME, HF_HUB_CACHE, HF_HUB_OFFLINE = '', HF_TOKEN, XDG_CACHE_HOME } = process.env;
  const home = HF_HOME || join(XDG_CACHE_HOME || join(homedir(), '.cache'), 'huggingface');
  const token = HF_TOKEN || (await readFile(join(home, 'token'), 'utf8').catch(() => ''));
  return {
    endpoint: (HF_ENDPOINT || 'https://huggingface.co').replace(/\/+$/, ''),
    token: token.trim() || undefined,
    isOffline: /^(1|on|yes|true)$/i.test(HF_HUB_OFFLINE),
    cache: HF_HUB_CACHE || join(home, 'hub'),
  };
}
