export default (sample) => ({ ...sample, tokens: sample.tokens.reverse(), words: sample.text.split('→') });
