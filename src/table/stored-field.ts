import type { Field } from '../parquet/schema.js';
import type { Definition } from './definition.js';
import { type Column, COLUMN_ID } from './schema.js';

/** Where a data file with the schema `root` keeps a column: by field id under that mapping, and else by name. */
export function storedField(definition: Definition, root: Field, { path, physicalPath }: Column): Field | undefined {
  return physicalPath.reduce<Field | undefined>((parent, name, depth) => {
    const children = parent?.kind === 'struct' ? parent.children : [];
    if (definition.mapping === 'id') {
      const id = definition.findColumn(path.slice(0, depth + 1))!.field.metadata[COLUMN_ID];
      return children.find(({ fieldId }) => fieldId !== undefined && fieldId === id);
    }
    return (
      children.find((child) => child.name === name) ??
      children.find((child) => child.name.toLowerCase() === name.toLowerCase())
    );
  }, root);
}
