// Module hooks under which rxjs is not installed.
export function resolve(specifier, context, next) {
  if (specifier.split('/')[0] === 'rxjs') throw new Error('rxjs is not installed');
  return next(specifier, context);
}
