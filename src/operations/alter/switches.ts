// Whether a feature is turned on. Unlike `Definition.isActive` these take a malformed value as off,
// so that `alter` can mend one.
import type { Definition } from '../../table/definition.js';

export function isTrue(definition: Definition, property: string): boolean {
  return definition.property(property)?.trim().toLowerCase() === 'true';
}

export function isOn(definition: Definition, feature: string, property: string): boolean {
  return definition.supports(feature) && isTrue(definition, property);
}

export function enablesRowTracking(definition: Definition): boolean {
  return isOn(definition, 'rowTracking', 'delta.enableRowTracking');
}

export function enablesIcebergCompat(definition: Definition, version: number): boolean {
  return isOn(definition, `icebergCompatV${version}`, `delta.enableIcebergCompatV${version}`);
}
